# Writes regression.json: invented quarterly data, and what R makes of them.
# Run from this folder: Rscript regression.R
suppressMessages({
  library(forecast); library(jsonlite); library(lmtest); library(sandwich); library(tseries); library(urca)
})
set.seed(5)
n <- 128
x <- round(100 * exp(cumsum(rnorm(n, 0.006, 0.01))), 3)
z <- round(5 + as.numeric(arima.sim(list(ar = 0.6, ma = 0.3), n)), 3)
y <- rep(85, n)
for (t in 2:n) y[t] <- 4 + 0.4 * x[t] + 0.5 * y[t - 1] - 0.3 * z[t - 1] + c(0, 1, 0.5, -1)[(t - 1) %% 4 + 1] + rnorm(1, 0, 0.8)
y <- round(y, 3)
L <- function(v, k = 1) c(rep(NA, k), head(v, -k))
d <- data.frame(y, x, z, trend = 1:n, season = factor((0:(n - 1)) %% 4 + 1), ly = L(y), lz = L(z), lx2 = L(x, 2))
d$pulse <- as.numeric(d$trend %in% 41:42)
d$later <- as.numeric(d$trend >= 81)
sample <- d[1:120, ]
held <- d[121:128, ]

describe <- function(formula) {
  fit <- lm(formula, sample)
  s <- summary(fit)
  list(
    coefficient = unname(coef(fit)), std_error = unname(s$coefficients[, 2]),
    p_value = unname(s$coefficients[, 4]),
    std_error_hac = unname(sqrt(diag(NeweyWest(fit, lag = 4, prewhite = FALSE)))),
    fit = list(
      r_squared = s$r.squared, adjusted_r_squared = s$adj.r.squared, std_error = s$sigma,
      f_statistic = unname(s$fstatistic[1]), log_likelihood = as.numeric(logLik(fit)),
      durbin_watson = unname(dwtest(fit)$statistic)
    ),
    static = unname(predict(fit, held, interval = "prediction", level = 0.95))
  )
}
both <- function(test) c(unname(test$statistic), unname(test$p.value))
main <- lm(y ~ x + ly + lz, sample)
rows <- model.frame(main)
squares <- function(part) sum(resid(lm(y ~ x + ly + lz, part))^2)
chow <- sapply(17:102, function(k) {
  split <- squares(rows[1:k, ]) + squares(rows[-(1:k), ])
  (squares(rows) - split) / (split / (nrow(rows) - 8))
})
granger <- grangertest(y ~ z, order = 2, data = sample)
spare <- with(sample, data.frame(y, y1 = L(y), y2 = L(y, 2), y3 = L(y, 3), x1 = L(x), x2 = L(x, 2), x3 = L(x, 3)))
toda <- anova(lm(y ~ y1 + y2 + y3 + x3, spare), lm(y ~ ., spare))
sample$gap <- L(resid(lm(y ~ x, sample)))
ecm <- lm(I(y - ly) ~ I(x - L(x)) + gap, sample)

fitted_arima <- function(values, ...) {
  f <- forecast(Arima(ts(values, frequency = 4), ..., method = "ML", optim.control = list(reltol = 1e-13)), h = 6, level = 90)
  list(value = as.numeric(f$mean), q95 = as.numeric(f$upper))
}

write_json(
  list(
    data = list(y = y, x = x, z = z),
    formulas = list(
      "y ~ x + lag(y) + lag(z)" = describe(y ~ x + ly + lz),
      "y ~ x + lag(x, 2) + trend + season" = describe(y ~ x + lx2 + trend + season),
      "y ~ x + z^2 + x*step(2010Q1) + dummy(2000Q1, 2000Q2) - 1" = describe(y ~ x + I(z^2) + I(x * later) + pulse - 1),
      "log(y) ~ log(x) + lag(log(y))" = describe(log(y) ~ log(x) + log(ly)),
      "diff(y) ~ lag(y - x) + diff(z)" = describe(I(y - ly) ~ I(ly - L(d$x)[trend]) + I(z - lz))
    ),
    tests = list(
      breusch_godfrey = both(bgtest(main, order = 4)), breusch_pagan = both(bptest(main)),
      jarque_bera = both(jarque.bera.test(resid(main))), reset = both(resettest(main))
    ),
    sup_wald = max(chow),
    adf = lapply(0:8, function(k) c(ur.df(x[1:120], "drift", k)@teststat[1], ur.df(x[1:120], "trend", k)@teststat[1])),
    kpss = ur.kpss(x, use.lag = trunc(3 * sqrt(n) / 13))@teststat,
    granger = c(granger$F[2], granger$`Pr(>F)`[2]),
    toda_yamamoto = c(toda$F[2], toda$`Pr(>F)`[2]),
    ecm = unname(coef(ecm)),
    arima = list(
      z = list("arima(1, 0, 1)" = fitted_arima(z, order = c(1, 0, 1)), "arima(2, 0, 0)" = fitted_arima(z, order = c(2, 0, 0))),
      x = list(
        "arima(1, 1, 0, constant=true)" = fitted_arima(x, order = c(1, 1, 0), include.drift = TRUE),
        "arima(1, 2, 0)" = fitted_arima(x, order = c(1, 2, 0))
      ),
      y = list("arima(1, 1, 0, seasonal=(0, 1, 1))" = fitted_arima(y, order = c(1, 1, 0), seasonal = c(0, 1, 1)))
    )
  ),
  "regression.json", digits = 12, auto_unbox = TRUE
)
