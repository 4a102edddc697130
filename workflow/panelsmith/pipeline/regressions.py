"""The tables of ratios and of the markers, from the cohorts on which a study's models are judged."""

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.cohort import Cohort, Features
from panelsmith.config.study import AnyStudy
from panelsmith.evaluation_sets import POOLED, TRAINING
from panelsmith.findings import Findings, merge
from panelsmith.learn.model import Predictor
from panelsmith.learn.normalise import normalised
from panelsmith.metrics.characteristics import group_characteristics
from panelsmith.pipeline.cohorts import Judged
from panelsmith.regression import members
from panelsmith.regression.adjusted import Adjusters
from panelsmith.regression.components import components
from panelsmith.regression.limits import crowding
from panelsmith.regression.marker_table import marker_table
from panelsmith.regression.out_of_fold import Trials, nested_rows
from panelsmith.regression.ratio_tables import Regressions, ratio_tables
from panelsmith.regression.terms import MarkerScales
from panelsmith.resampling.training import Training

# A model that uses more markers than this has no panel to describe.
MOST_MEMBERS = 60


def regressions(judged: Judged, trials: Trials, study: AnyStudy, controls: Floats | None = None) -> Findings:
    """`controls` are the quality-control samples' values, as (samples, features).

    A study that is given its models has no training patients, so each cohort sets its own units and references.
    """
    models, schema, done, parts = judged.frozen.models, judged.frozen.training.schema, [], []
    headline, every = next(iter(models.values())), None
    panel = tuple(name for name in headline.names if name not in schema.covariates)
    trained = Training(judged.measured[TRAINING], study).cohort if TRAINING in judged.measured else None
    for among, cohort in judged.cohorts.items():
        source = trained or cohort
        if not (trained and every):
            every = MarkerScales.of(source, source.features.usable(schema.markers, study.max_missing))
        adjusters = Adjusters.of(cohort, source, study.max_missing, study.reference, study.seed)
        done.append(fits := Regressions(among, adjusters, study.ties))
        fits.of_models({name: models[name] for name in judged.predictions[among]})
        own = [_groups(cohort, headline)]
        if 0 < len(panel) <= MOST_MEMBERS:
            fits.of_panel(scales := MarkerScales.of(source, panel))
            own += [_members(adjusters, headline, scales, study)] if among != POOLED else []
        if study.horizon:
            fits.of_all(every, source)
        if among == TRAINING:
            table = marker_table(every, adjusters, panel, study.ties)
            parts.append(Findings({"markers": table}, tuple(crowding(cohort, study.max_missing))))
        if among == (POOLED if POOLED in judged.cohorts else TRAINING):
            own.append(components(cohort, every, _controls(controls, judged), study.horizon))
        parts.append(merge(own).of_cohort(among.name))
    return merge([ratio_tables(done, list(nested_rows(trials.fits)), study.analysis), *parts])


def _groups(cohort: Cohort, headline: Predictor) -> Findings:
    groups = {"control": ~cohort.case, "case": cohort.case}
    if cohort.time is not None:
        call = headline.predict(cohort.features).call
        groups = {"low": call == 0, "high": call == 1}
    return Findings({"characteristics_by_group": group_characteristics(cohort, groups)})


def _members(adjusters: Adjusters, headline: Predictor, scales: MarkerScales, study: AnyStudy) -> Findings:
    cohort, panel = adjusters.cohort, scales.names
    tables = {
        "members": marker_table(scales, adjusters, panel, study.ties).drop(columns="in_panel"),
        "member_values": members.distributions(cohort, panel, study.horizon),
        "member_covariates": members.relations(cohort, panel),
        "member_profiles": members.profiles(cohort, panel, adjusters.scores(headline, None)[0], study.horizon),
    }
    return Findings(tables)


def _controls(values: Floats | None, judged: Judged) -> Features:
    """Normalised as the patients are."""
    schema = judged.frozen.training.schema
    features = Features.from_matrix(np.empty((0, len(schema.names))) if values is None else values, schema)
    blank = np.zeros(len(features), dtype=np.int64)
    normaliser = judged.frozen.normaliser if len(blank) else None
    return normalised(Cohort(blank.astype(np.str_), features, blank), normaliser).features
