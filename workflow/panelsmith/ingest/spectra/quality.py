"""The quality of spectra and peaks. `values` is (spectra, peaks), and the order of its rows is immaterial."""

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools, Floats

_FEWEST_SPECTRA = 8
_FEWEST_PEAKS = 3
# Iglewicz and Hoaglin's rule: 3.5 robust standard deviations, in median absolute deviations.
_OUTLYING_MADS = 3.5 / 0.6745
# However uniform the others, a spectrum within these bounds is ordinary.
_ORDINARY_TIC_RATIO = 2.0
_ORDINARY_SIMILARITY = 0.9


def column_means(values: Floats) -> Floats:
    return _by_column(values).mean().to_numpy(dtype=np.float64)


def variation(values: Floats) -> Floats:
    """Each peak's coefficient of variation. NaN without two values and a positive mean."""
    columns = _by_column(values)
    mean = columns.mean()
    return (columns.std() / mean.where(mean > 0)).to_numpy(dtype=np.float64)


def similarity(values: Floats) -> Floats:
    """Each spectrum's correlation with the mean, on square roots so that the tallest peak does not decide it."""
    if len(values) < 2 or values.shape[1] < _FEWEST_PEAKS:
        return np.full(len(values), np.nan)
    mean = np.nan_to_num(column_means(values))
    roots = np.sqrt(np.vstack([mean, np.where(np.isnan(values), mean, values)]).clip(min=0))
    roots -= roots.mean(axis=1, keepdims=True)
    lengths = np.sqrt((roots**2).sum(axis=1))
    scale = lengths[1:] * lengths[0]
    return np.asarray((roots[1:] * roots[0]).sum(axis=1) / np.where(scale > 0, scale, np.nan))


def outliers(tic: Floats, likeness: Floats) -> Bools:
    """Spectra whose ion current is far from the others' either way, or whose similarity is far below."""
    if len(tic) < _FEWEST_SPECTRA:
        return np.zeros(len(tic), dtype=np.bool_)
    log_ratio = np.abs(np.log(tic) - np.median(np.log(tic)))
    odd_current = log_ratio > max(_OUTLYING_MADS * float(np.median(log_ratio)), np.log(_ORDINARY_TIC_RATIO))
    fisher = pd.Series(np.arctanh(likeness.clip(-0.999, 0.999))).dropna()
    deficit = fisher.median() - fisher
    odd_profile = (deficit > _OUTLYING_MADS * deficit.abs().median()).reindex(range(len(tic)), fill_value=False)
    return np.asarray(odd_current | (odd_profile.to_numpy() & (likeness < _ORDINARY_SIMILARITY)))


def _by_column(values: Floats) -> pd.DataFrame:
    """Sorted, so that sums round the same way for any order of the files."""
    return pd.DataFrame(np.sort(values, axis=0))
