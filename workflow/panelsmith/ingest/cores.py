"""From the cores or replicates of a patient to one value."""

import numpy as np

from panelsmith.arrays import Floats, Ints
from panelsmith.config.source import Ihc
from panelsmith.ingest.replicates import group_means


def combine(values: Floats, groups: Ints, count: int, ihc: Ihc) -> Floats:
    """As `group_means`, by the summary that `ihc.cores` names."""
    import pandas as pd

    if ihc.cores == "mean":
        return group_means(values, groups, count)
    return np.array(pd.DataFrame(values).groupby(groups).agg(ihc.cores).reindex(range(count)), dtype=np.float64)
