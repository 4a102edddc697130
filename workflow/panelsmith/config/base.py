"""The base class and value types of all settings."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True, allow_inf_nan=False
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


Text = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | float | bool)]
OneOrMore = Annotated[tuple[Text, ...], one_will_do(Text)]
File = Annotated[Path, AfterValidator(_beside_config)]
Share = Annotated[float, Field(gt=0, lt=1)]
Level = Annotated[float, Field(gt=0, le=1)]
# Names become folders and Snakemake wildcards.
NAME_PATTERN = r"\w[\w.-]*"
Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$"), BeforeValidator(_as_text)]
