"""The base class and value types of all settings."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

from panelsmith.config import described

# Of resamples, permutations and the like. More would refine no estimate, and is a slip that would fill the memory.
LARGEST_COUNT = 100_000
# Names become folders and Snakemake wildcards.
NAME_PATTERN = r"\w[\w.-]*"
# What `init` writes where it would be guessing.
OPEN = "???"
NAME_RULE = "may hold only letters, digits, '_', '-' and '.', as it becomes a file name"
# In bytes. A file's name takes 255, and may hold two names.
LONGEST_NAME = 100
# Of the files that lie beside folders with users' names, such as results/index.html.
_OWN_ENDINGS = (".html", ".json", ".log", ".npy", ".npz")


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=described, defer_build=True, allow_inf_nan=False
    )


def _as_text(value: Any) -> Any:
    """YAML reads `case: 1` as a number and `case: yes` as true."""
    return str(value) if isinstance(value, int | float) else value


def _as_list(value: Any) -> Any:
    """A key whose entries were all commented out is null."""
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def one_will_do(entry: Any) -> BeforeValidator:
    """For a list that may be given as its only `entry`."""
    return BeforeValidator(_as_list, json_schema_input_type=entry | list[entry])


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", "")) / path.expanduser()


def _file_name(name: str) -> str:
    # Snakemake's \w is Python's, which lacks the combining marks that pydantic's takes.
    if not re.fullmatch(NAME_PATTERN, name):
        raise ValueError(NAME_RULE)
    if len(name.encode()) > LONGEST_NAME:
        raise ValueError(f"is too long for a file name. Shorten it to {LONGEST_NAME} letters, or fewer if not Latin")
    # Snakemake takes this for a rule that feeds itself, and stops every study.
    if re.search(r"(.+)\1{19}$", name):
        raise ValueError("ends in the same characters 20 times over, which Snakemake refuses. Shorten it")
    if name.casefold().endswith(_OWN_ENDINGS):
        raise ValueError(f"ends like one of panelsmith's own files. Leave out '.{name.rpartition('.')[2]}'")
    return name


Text = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | float | bool)]
OneOrMore = Annotated[tuple[Text, ...], one_will_do(Text)]
File = Annotated[Path, AfterValidator(_beside_config)]
Share = Annotated[float, Field(gt=0, lt=1)]
Level = Annotated[float, Field(gt=0, le=1)]
Count = Annotated[int, Field(ge=0, le=LARGEST_COUNT)]
Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$"), BeforeValidator(_as_text), AfterValidator(_file_name)]
