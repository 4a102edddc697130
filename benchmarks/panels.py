"""The compact panel against its peers on public cohorts, on identical splits with 80% of the patients in training."""

import argparse
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv

from benchmarks.timing import public_data
from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import Cohort
from panelsmith.config.study import AnyStudy, Config
from panelsmith.ingest.read import read_cohort
from panelsmith.learn.preprocess import fit_preprocessor
from panelsmith.learn.ranks import Outcome
from panelsmith.learn.ridge import fit_ridge
from panelsmith.methods.registry import methods_of
from panelsmith.metrics.discrimination import auc, c_index
from panelsmith.resampling.training import Training
from panelsmith.sampling import generator, holdout_splits

# A method takes the training patients, the test patients and the study. It gives their scores and its panel's size.
Method = Callable[[Cohort, Cohort, Any], tuple[Floats, int]]
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def studies() -> tuple[AnyStudy, ...]:
    def seldi(name: str, control: str) -> dict[str, Any]:
        outcome = {"column": "label", "case": "cancer", "control": control}
        return {"name": name, "analysis": "diagnosis", "data": f"{name}/peaks.csv", "markers": "M*", "outcome": outcome}

    def survival(name: str, markers: list[str], time: str, event: str, horizon: float) -> dict[str, Any]:
        outcome = {"time": time, "event": event, "horizon": horizon}
        data = f"{name}/patients.csv"
        return {"name": name, "analysis": "prognosis", "data": data, "markers": markers, "outcome": outcome}

    listed = [
        seldi("seldi-prostate", "benign"),
        seldi("seldi-liver", "control"),
        seldi("seldi-breast", "control"),
        survival("ihc-liver", ["CXCL17*", "CD*", "Ki67"], "OS", "Death", 36),
        survival("lung-shedden", ["num_g_*"], "time", "event", 5),
        survival("lung-chen", ["*"], "time_months", "event", 24) | {"exclude": ["id", "cohort"]},
    ]
    return Config.model_validate({"studies": listed}, context={"folder": public_data()}).studies


def read_complete(study: AnyStudy) -> Cohort:
    """The patients who have every marker: in ihc-liver, the 101 who were fully stained."""
    cohort = read_cohort(study).cohort
    return cohort.take(~np.isnan(cohort.features.matrix(cohort.features.schema.names)).any(axis=1))


def _ours(name: str) -> Method:
    def method(training: Cohort, test: Cohort, study: AnyStudy) -> tuple[Floats, int]:
        model = methods_of(study)[name].fit(Training(training, study))
        return model.score(test.features), len(model.names)

    return method


def _standardised(training: Cohort, test: Cohort) -> tuple[Floats, Floats]:
    preprocessor = fit_preprocessor(training.features, training.features.schema.names)
    return preprocessor.transform(training.features), preprocessor.transform(test.features)


def lasso(training: Cohort, test: Cohort, _study: AnyStudy) -> tuple[Floats, int]:
    """Tuned by cross-validated deviance, as glmnet is."""
    x, new = _standardised(training, test)
    model = LogisticRegressionCV(
        Cs=np.logspace(-2, 2, 13), l1_ratios=[1], solver="liblinear", cv=FOLDS, scoring="neg_log_loss", random_state=0
    ).fit(x, training.case)
    return model.decision_function(new), np.count_nonzero(model.coef_)


def random_forest(training: Cohort, test: Cohort, _study: AnyStudy) -> tuple[Floats, int]:
    x, new = _standardised(training, test)
    return RandomForestClassifier(500, random_state=0).fit(x, training.case).predict_proba(new)[:, 1], x.shape[1]


def coxnet(training: Cohort, test: Cohort, _study: AnyStudy) -> tuple[Floats, int]:
    """The default mix of penalties, with the strength tuned by cross-validated C-index."""
    x, new = _standardised(training, test)
    time, event = training.follow_up, training.case
    y = Surv.from_arrays(event, time)
    path = CoxnetSurvivalAnalysis(n_alphas=30, alpha_min_ratio=0.01).fit(x, y)
    concordance = np.zeros(len(path.alphas_))
    for inside, outside in FOLDS.split(x, event):
        scores = (x[outside] @ CoxnetSurvivalAnalysis(alphas=path.alphas_).fit(x[inside], y[inside]).coef_).T
        # A path that converges early has fewer fits than penalties.
        scores = scores.take(np.arange(len(concordance)), axis=0, mode="clip")
        concordance += [c_index(score, time[outside], event[outside]) for score in scores]
    coefficients = path.coef_[:, concordance.argmax()]
    return new @ coefficients, np.count_nonzero(coefficients)


METHODS: Mapping[str, Mapping[str, Method]] = {
    "diagnosis": {"compact": _ours("compact-logistic"), "lasso": lasso, "forest": random_forest},
    "prognosis": {
        "compact": _ours("compact"),
        "coxnet": coxnet,
        "svm1": _ours("svm1"),
    },
}
SPLITS = {"diagnosis": 50, "prognosis": 200}
# A search takes seconds, so it runs on the first splits only.
SVM_SPLITS = 40


def run(name: str, cohort: Cohort, study: AnyStudy, splits: Bools) -> pd.DataFrame:
    """One row a split: the held-out AUC or C-index, the panel's size, and the pooled calibration slope."""
    rows, scores = [], []
    splits = splits[:SVM_SPLITS] if name == "svm1" else splits
    for split in splits:
        test = cohort.take(~split)
        with warnings.catch_warnings(action="ignore"):
            score, size = METHODS[study.analysis][name](cohort.take(split), test, study)
        rows.append((auc(score, test.case) if test.time is None else c_index(score, test.time, test.case), size))
        scores.append(score)
    tested = Outcome(cohort.case, cohort.time).take(np.nonzero(~splits)[1])
    slope = fit_ridge(np.concatenate(scores)[:, None], tested, 1e-6).coefficients[0]
    return pd.DataFrame(rows, columns=["value", "size"]).assign(slope=np.nan if name in {"forest", "svm1"} else slope)


def report(results: Mapping[str, Mapping[str, pd.DataFrame]]) -> None:
    """`results` holds each cohort's methods. A lead is compact's, over the splits that both methods had."""
    print("\n| Cohort | Method | Mean | Compact's lead (SE) | Markers | Calibration slope |\n|---|---|--:|--:|--:|--:|")
    rows = []
    for cohort, methods in results.items():
        for name, table in methods.items():
            lead = (methods["compact"]["value"] - table["value"]).dropna()
            rows.append(
                (cohort, name, table["value"].mean(), lead.mean(), lead.sem(), *table[["size", "slope"]].mean())
            )
    for name in dict.fromkeys(row[1] for row in rows):
        value, lead, error = np.array([row[2:5] for row in rows if row[1] == name]).T
        rows.append(("mean", name, value.mean(), lead.mean(), np.linalg.norm(error) / len(error), np.nan, np.nan))
    for cohort, name, value, lead, error, size, slope in rows:
        compared = "" if name == "compact" else f"{lead:+.3f} ({error:.3f})"
        print(f"| {cohort} | {name} | {value:.3f} | {compared} | {size:.1f} | {slope:.2f} |".replace(" nan ", " "))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2027, help="of the splits")
    seed = parser.parse_args().seed
    for analysis, methods in METHODS.items():
        results = {}
        for study in (study for study in studies() if study.analysis == analysis):
            cohort = read_complete(study)
            splits = holdout_splits(cohort.status, 0.8, SPLITS[analysis], generator(seed, study.name))
            results[study.name] = {name: run(name, cohort, study, splits) for name in methods}
        report(results)


if __name__ == "__main__":
    main()
