# Writes glmnet.json: invented data, and glmnet's fits to them. Run from this folder.
suppressMessages(library(glmnet))
set.seed(1)

case <- function(rows, columns, smallest) {
  x <- matrix(rnorm(rows * columns), rows) + 0.7 * rnorm(rows)
  x <- round(sweep(x, 2, 10^seq(-1, 2, length.out = columns), "*") + 50, 2)
  y <- round(drop(scale(x)[, 1:4] %*% c(2, -1, 0.5, 0.25)) + rnorm(rows) + 3, 3)
  folds <- sample(rep_len(1:5, rows))
  weights <- sample(1:3, rows, replace = TRUE)
  fits <- lapply(c(1, 0.5, 0), function(alpha) {
    fit <- glmnet(x, y, alpha = alpha, lambda = c(2, 0.4, 0.05), thresh = 1e-22, maxit = 1e8)
    list(l1_ratio = alpha, penalties = fit$lambda, coefficients = t(as.matrix(coef(fit))))
  })
  grid <- glmnet(x, y, weights = weights)$lambda[1] * smallest^seq(0, 1, length.out = 100)
  chosen <- cv.glmnet(x, y, weights, lambda = grid, foldid = folds, thresh = 1e-20, maxit = 1e8)
  validated <- list(penalty = chosen$lambda.min, coefficients = coef(chosen, "lambda.min")[, 1])
  list(x = x, y = y, folds = folds, weights = weights, fits = fits, validated = validated)
}

cases <- list(tall = case(80, 8, 1e-4), wide = case(30, 45, 1e-2))
jsonlite::write_json(cases, "glmnet.json", digits = 12, auto_unbox = TRUE)
