# Writes forecast_tests.json: invented forecasts, and R's tests of them.
# Run from this folder with `Rscript forecast_tests.R`.
suppressMessages({library(forecast); library(sandwich); library(jsonlite)})

set.seed(11)
n <- 60
signal <- as.numeric(arima.sim(list(ar = 0.7), n))
actual <- round(2 + signal + as.numeric(arima.sim(list(ma = c(0.6, 0.4)), n)), 3)
first <- round(2.2 + 0.9 * signal + rnorm(n, sd = 0.4), 3)
second <- round(2 + 0.4 * signal + rnorm(n, sd = 0.5), 3)
cluster <- rep(1:15, each = 4)
e1 <- actual - first
e2 <- actual - second

variances <- list(
  textbook = function(fit, h) vcovHAC(fit, weights = rep(1, h), prewhite = FALSE, adjust = FALSE),
  newey_west = function(fit, h) NeweyWest(fit, lag = h - 1, prewhite = FALSE)
)

tests <- function(method, h) {
  z <- function(fit, i) unname(coef(fit)[i] / sqrt(variances[[method]](fit, h)[i, i]))
  two_sided <- function(z) c(z, 2 * pnorm(-abs(z)))
  gain <- z(lm(I(e2^2 - e1^2 + (first - second)^2) ~ 1), 1)
  line <- lm(e1 ~ first)
  wald <- drop(coef(line) %*% solve(variances[[method]](line, h), coef(line)))
  list(
    method = method, steps = h,
    bias = two_sided(z(lm(e1 ~ 1), 1)),
    efficiency = c(wald / 2, pchisq(wald, 2, lower.tail = FALSE)),
    predictability = two_sided(z(lm(e1 ~ second), 2)),
    clark_west = c(gain, pnorm(-gain))
  )
}

harvey <- function(h, power) {
  test <- dm.test(e1, e2, h = h, power = power, varestimator = "acf")
  list(steps = h, loss = c("absolute", "squared")[power], result = unname(c(test$statistic, test$p.value)))
}

fit <- lm(actual ~ first + second)
errors <- function(covariance) unname(sqrt(diag(covariance)))
scores <- accuracy(first + 10, actual + 10)

write_json(
  list(
    actual = actual, first = first, second = second, cluster = cluster,
    tests = unname(Map(tests, rep(names(variances), each = 3), c(1, 3, 5))),
    diebold_mariano = Map(harvey, c(1, 3, 5, 3), c(2, 2, 2, 1)),
    coefficients = unname(coef(fit)),
    errors = list(
      classical = errors(vcov(fit)),
      hc1 = errors(vcovHC(fit, "HC1")),
      hac = errors(NeweyWest(fit, lag = 3, prewhite = FALSE)),
      cluster = errors(vcovCL(fit, cluster = cluster, type = "HC1"))
    ),
    accuracy = list(bias = scores[, "ME"], mae = scores[, "MAE"], rmse = scores[, "RMSE"], mape = scores[, "MAPE"])
  ),
  "forecast_tests.json", digits = NA, auto_unbox = TRUE
)
