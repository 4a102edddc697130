"""The regression tables of a study, from the cohorts on which its models are judged."""

from panelsmith.config.study import AnyStudy
from panelsmith.evaluation_sets import TRAINING
from panelsmith.findings import Findings, merge
from panelsmith.metrics.characteristics import group_characteristics
from panelsmith.pipeline.cohorts import Judged
from panelsmith.regression.adjusted import Adjusters
from panelsmith.regression.limits import crowding
from panelsmith.regression.marker_table import marker_table
from panelsmith.regression.out_of_fold import Trials, nested_rows
from panelsmith.regression.ratio_tables import Regressions, ratio_tables
from panelsmith.regression.terms import MarkerScales
from panelsmith.resampling.training import Training


def regressions(judged: Judged, trials: Trials, study: AnyStudy) -> Findings:
    """A study that is given its models has no training patients, so each cohort sets its own units and references."""
    models, done, parts = judged.frozen.models, [], []
    markers = judged.frozen.training.schema.markers
    panel = tuple(name for name in next(iter(models.values())).names if name in markers)
    trained = Training(judged.measured[TRAINING], study).cohort if TRAINING in judged.measured else None
    every = MarkerScales.of(trained, trained.features.usable(markers, study.max_missing)) if trained else None
    for among, cohort in judged.cohorts.items():
        adjusters = Adjusters.of(cohort, trained or cohort, study.max_missing, study.reference, study.seed)
        done.append(fits := Regressions(among, adjusters, study.ties))
        fits.of_models({name: models[name] for name in judged.predictions[among]})
        said = next(iter(judged.predictions[among].values()))
        groups = (
            {"control": ~cohort.case, "case": cohort.case}
            if cohort.time is None
            else {"low": said.call == 0, "high": said.call == 1}
        )
        parts.append(
            Findings({"characteristics_by_group": group_characteristics(cohort, groups)}).of_cohort(among.name)
        )
        if panel:
            fits.of_panel(MarkerScales.of(trained or cohort, panel))
        if study.horizon:
            fits.of_all(
                every or MarkerScales.of(cohort, cohort.features.usable(markers, study.max_missing)), trained or cohort
            )
        if trained and every and among == TRAINING:
            parts.append(Findings(notes=tuple(crowding(trained, study.max_missing))))
            parts.append(Findings({"markers": marker_table(trained, every, adjusters, panel, study.ties)}))
    return merge([ratio_tables(done, list(nested_rows(trials.fits)), study.analysis), *parts])
