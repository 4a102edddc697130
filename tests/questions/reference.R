# The numbers of test_against_r.py, from the file that conftest.trial_table() gives: Rscript reference.R trial.csv
suppressMessages({library(pROC); library(survival); library(rms)})
options(digits = 8)
d <- read.csv(commandArgs(TRUE)[1])
d$case <- d$label == "cancer"
d$drug <- d$arm == "Drug"
d$third <- cut(d$marker, c(-Inf, -0.5, 0.5, Inf))
curve <- function(rows, score = rows$marker) roc(rows$case, score, direction = "<", quiet = TRUE)

print("subgroups")
rocs <- lapply(split(d, d$site), curve)
a <- sapply(rocs, auc); v <- sapply(rocs, var)
print(rbind(a, plogis(qlogis(a) - qnorm(0.975) * sqrt(v) / a / (1 - a))))
halves <- lapply(split(d, d$age > median(d$age)), curve)
print(roc.test(halves[[1]], halves[[2]], paired = FALSE)$p.value)
print(sapply(split(d, d$site), function(s) concordance(Surv(months, dead) ~ marker, s, reverse = TRUE)$concordance))

print("horizons and endpoints")
for (h in c(12, 48)) {
  w <- rttright(Surv(months, dead) ~ 1, d, times = h)
  print(concordance(I(1 * (months <= h & dead)) ~ marker, d, weights = w)$concordance)
}
print(concordance(Surv(rfs, relapse) ~ marker, d, reverse = TRUE)$concordance)

print("risk groups")
km <- summary(survfit(Surv(months, dead) ~ third, d, conf.type = "log-log"), times = 24)
print(1 - rbind(km$surv, km$upper, km$lower))
print(summary(coxph(Surv(months, dead) ~ third, d))$conf.int)
print(summary(coxph(Surv(months, dead) ~ as.numeric(third), d))$coefficients)

print("treatment")
d$high <- d$marker > 0
print(summary(coxph(Surv(months, dead) ~ strata(high) / drug, d))$conf.int)
print(summary(coxph(Surv(months, dead) ~ strata(high) + drug + I(drug & high), d))$coefficients)
print(anova(lrm(case ~ third * drug, d, eps = 1e-9))[, "P"])

print("signature")
published <- curve(d, round(-2 + 0.03 * d$age + d$other + 0.5 * (d$site == "B"), 9))
print(c(auc(published), roc.test(curve(d), published)$p.value, roc.test(curve(d), published)$conf.int))

print("recalibration")
print(val.prob(plogis(1 + 2 * d$marker), d$case, pl = FALSE)[c("Intercept", "Slope")])
