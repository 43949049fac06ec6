# Rscript lasso_glmnet.R TABLE.csv FOLDS SMALLEST DRAWS: the seconds that one cv.glmnet takes.
# The table's first column is the outcome. With DRAWS above 0, each fit is on a bootstrap sample.
# Also writes TABLE.csv.fit: the chosen penalty and, at a tight tolerance, its coefficients.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
table <- as.matrix(read.csv(arguments[1], header = FALSE))
x <- table[, -1]
y <- table[, 1]
folds <- rep_len(seq_len(as.integer(arguments[2])), length(y))
smallest <- as.numeric(arguments[3])
draws <- as.integer(arguments[4])

fit <- function(rows) cv.glmnet(x[rows, ], y[rows], foldid = folds[rows], lambda.min.ratio = smallest)
penalty <- fit(seq_along(y))$lambda.min
tight <- glmnet(x, y, lambda = penalty, thresh = 1e-20)
write(format(c(penalty, coef(tight)[, 1]), digits = 15), paste0(arguments[1], ".fit"))

rows <- function() if (draws) sample(length(y), replace = TRUE) else seq_along(y)
seconds <- replicate(max(draws, 3), system.time(fit(rows()), gcFirst = FALSE)[["elapsed"]])
cat(if (draws) mean(seconds) else min(seconds), "\n")
