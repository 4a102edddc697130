"""All that a report is made from."""

from collections.abc import Mapping
from dataclasses import dataclass

from panelsmith.config.study import AnyStudy
from panelsmith.findings import Findings
from panelsmith.models.frozen import FrozenModels


@dataclass(frozen=True, eq=False)
class Results:
    """`cohort_hashes` holds the SHA-256 of each new cohort's files; those of the study's own are in `frozen`."""

    study: AnyStudy
    frozen: FrozenModels
    findings: Findings
    cohort_hashes: Mapping[str, Mapping[str, str]]
