"""CPU time of one nested split of `compact` and of `full`, tuning and scoring included, beside glmnet's."""

from collections.abc import Iterator

from benchmarks.cohorts import trial
from benchmarks.timing import PEERS, Timing, cpu_seconds, output_of, public_data, show
from benchmarks.validity import DIAGNOSIS, FITS, PROGNOSIS
from panelsmith.cohort import Cohort, Features, Schema
from panelsmith.names import COMPACT
from panelsmith.resampling.loop import each_split, hold_out
from panelsmith.resampling.schemes import Holdout

COHORTS, SPLITS, PEER_SPLITS = ("MTBLS404", "Prostate-GE", "tcga-SARC", "tcga-KIRC"), 50, 3


def measure(name: str) -> Iterator[Timing]:
    table = trial(name)
    x, time = table.filter(regex="^M").fillna(0).sort_index(axis="columns"), table.get("time")
    study = DIAGNOSIS if time is None else PROGNOSIS
    features, status = Features.from_matrix(x.to_numpy(), Schema(tuple(x))), table["label" if time is None else "event"]
    cohort = Cohort(
        table["id"].to_numpy(str), features, status.to_numpy(), None if time is None else time.to_numpy() / 36
    )
    splits = Holdout(0.8, SPLITS, 1).draw(cohort, study.horizon)
    peer = output_of("Rscript", PEERS / "glmnet.R", public_data() / f"panel-trials/{name}.csv.gz", str(PEER_SPLITS))
    for model, theirs, seconds in zip((COMPACT[study.analysis], "full"), ("lasso", "ridge"), peer.split(), strict=True):
        fits = {model: FITS[study.analysis, model]}
        hold_out(cohort, each_split(cohort, splits[:1], study), fits)
        ours = cpu_seconds(lambda fits=fits: hold_out(cohort, each_split(cohort, splits, study), fits)) / SPLITS
        yield Timing(f"`{model}` on {name}, {len(x)} × {x.shape[1]:,}", ours, f"glmnet's {theirs}", float(seconds))


if __name__ == "__main__":
    show(row for name in COHORTS for row in measure(name))
