"""The models and terms that the tables name themselves. See docs/outputs.md."""

# The model of the covariates alone.
BASELINE = "clinical"
# The compact panel's own fit, by analysis. It keeps any covariates, and the same search without them stands beside it.
COMPACT = {"diagnosis": "compact-logistic", "prognosis": "compact"}
MARKERS_ALONE = "markers"
FULL = "full"
# Unless one is the headline, these only stand beside it: they get no permutation test, and a new cohort may lack their
# markers.
COMPARATORS = (FULL, MARKERS_ALONE)
# These stand in the column `model` of the decision curves and of the Cox table, and the others in its column `term`.
TREAT_ALL, ALL_FEATURES = "treat all", "all"
GROUP, SCORE = "high risk", "risk score"
# All risk groups together, in the table `treatment`.
EVERYONE = "all"
# Other explanations of a result, in the table `alternatives`.
LEVEL, BLINDED, BLANKS_LOW = "overall level", "without missingness", "blanks as low"
# In the table `drift`: the row of the follow-up times, and the flags that doubt a cohort's units.
FOLLOW_UP, OTHER_TIME_UNIT, OTHER_SCALE = "(follow-up)", "other unit of time", "other scale"

# Beside a study's report, and in its share/.
CALCULATOR, MANUSCRIPT_FILE = "calculator.html", "manuscript.docx"
WIDE_COHORT = "tables/cohort_wide.tsv.gz"
RESULT_FILES = ("report.html", MANUSCRIPT_FILE, CALCULATOR, "tables.xlsx", "model.json")
# The table of ratios and its column, by analysis. In it, the fit of the panel's members, and each `analysis`.
RATIOS = {"diagnosis": ("logistic", "odds_ratio"), "prognosis": ("cox", "hr")}
PANEL = "panel"
UNADJUSTED, ADJUSTED, COMPLETE = "unadjusted", "adjusted", "complete cases"
# From the lowest up, by how many they are.
RISK_GROUPS = {
    2: ("low", "high"),
    3: ("low", "intermediate", "high"),
    4: ("low", "low-intermediate", "high-intermediate", "high"),
    5: ("very low", "low", "intermediate", "high", "very high"),
}
# The test of added value, and the same without the patients who lack a covariate.
ADDED, ADDED_COMPLETE = "added_p", "added_p_complete_cases"
