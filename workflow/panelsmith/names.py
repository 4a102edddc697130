"""The cohorts and models that the tables name themselves. See docs/outputs.md."""

# All patients in the study's own files, in the tables that come from reading them.
WHOLE_STUDY = "study"
BY_BATCH = "leave-one-batch-out"
# Training patients, each scored by models that were fitted without them.
RESAMPLED_COHORTS = ("nested", BY_BATCH)
# The cohorts that hold the patients on whom cutoffs and models were fitted.
OPTIMISTIC_COHORTS = ("training", "pooled")
RESERVED_COHORTS = ("validation", *RESAMPLED_COHORTS, *OPTIMISTIC_COHORTS, WHOLE_STUDY)
# The model of the covariates alone.
BASELINE = "clinical"
# These stand in the column `model` of the decision curves and of the Cox table, and the others in its column `term`.
TREAT_ALL, ALL_FEATURES = "treat all", "all"
GROUP, SCORE = "high risk", "risk score"
