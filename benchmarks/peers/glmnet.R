# The CPU seconds of one split's work in glmnet: a path tuned by five inner folds, and the test patients' scores.
# Prints the means for a lasso and for a ridge.
#   Rscript glmnet.R TABLE SPLITS
suppressMessages({library(glmnet); library(survival)})
arguments <- commandArgs(TRUE)
cohort <- read.csv(arguments[1], check.names = FALSE)
follow_up <- "time" %in% names(cohort)
y <- if (follow_up) Surv(cohort$time + 1e-3, cohort$event) else cohort$label
x <- as.matrix(cohort[grep("^M", names(cohort))])
x[is.na(x)] <- 0
set.seed(1)

seconds <- function(alpha) {
  train <- sample(nrow(x)) <= 0.8 * nrow(x)
  # A short path that stops early is glmnet's quickest honest setting.
  lowest <- if (alpha == 0) 1e-3 else if (follow_up) 0.15 else 0.02
  time <- system.time({
    fit <- cv.glmnet(x[train, ], y[train], family = if (follow_up) "cox" else "binomial", alpha = alpha, nfolds = 5,
                     nlambda = 25, lambda.min.ratio = lowest, thresh = 1e-5)
    predict(fit, x[!train, ], s = "lambda.min")
  })
  time[["user.self"]] + time[["sys.self"]]
}

invisible(seconds(1))
cat(sapply(c(1, 0), function(alpha) mean(replicate(as.integer(arguments[2]), seconds(alpha)))), "\n")
