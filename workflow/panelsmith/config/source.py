"""Settings that say how a cohort is read."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    PositiveFloat,
    Tag,
    ValidationInfo,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from panelsmith.config.base import File, Level, OneOrMore, Settings, Share, Text, one_will_do


def leading(horizon: Any) -> Any:
    return horizon[0] if isinstance(horizon, list) and horizon else horizon


class ClassOutcome(Settings):
    name: Text | None = None
    """What the report calls the disease."""
    column: Text
    """The column that holds each patient's class."""
    case: OneOrMore
    """The value, or values, of the cases."""
    control: OneOrMore
    """The value, or values, of the controls. Patients of any other class are only scored."""

    @property
    def columns(self) -> list[str]:
        return [self.column]


class SurvivalOutcome(Settings):
    name: Text | None = None
    """What the report calls the outcome, such as `overall survival` or `recurrence`."""
    time: Text | None = None
    """The column of follow-up times."""
    start: Text | None = None
    """In place of `time`: the column of dates on which follow-up began."""
    end: Text | None = None
    """In place of `time`: the column of dates of the event or of last contact."""
    date_order: Literal["day-first", "month-first"] | None = None
    """How to read a date such as 01/02/2020, where the columns leave it open."""
    unit: Literal["days", "weeks", "months", "years"] | None = None
    """The unit of `time` and `horizon`, shown in the report. Follow-up from dates is in months unless this is set.
    A new cohort's times are converted from its own unit to the study's."""
    event: Text
    """The column that says how follow-up ended."""
    event_value: OneOrMore = ()
    """The values that mean the event. Not needed for 0/1, true/false, yes/no or dead/alive."""
    censored_value: OneOrMore = ()
    """The values that mean censoring. Needed when more than one value is neither the event nor a competing one."""
    competing: OneOrMore = ()
    """The values that mean a competing event."""
    horizon: Annotated[PositiveFloat, BeforeValidator(leading, json_schema_input_type=float | list[float])]
    """An event at or before this time is high risk. Of a list, the first leads, and the rest are only judged."""
    other_horizons: SkipJsonSchema[tuple[PositiveFloat, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _several_horizons(cls, outcome: Any) -> Any:
        several = isinstance(outcome, dict) and isinstance(outcome.get("horizon"), list)
        return outcome | {"other_horizons": outcome["horizon"][1:]} if several else outcome

    @model_validator(mode="after")
    def _time_or_dates(self) -> Self:
        if (bool(self.time), bool(self.start), bool(self.end)) not in {(True, False, False), (False, True, True)}:
            raise ValueError("give either 'time', or both 'start' and 'end'")
        return self

    @property
    def known_unit(self) -> str:
        return self.unit or ("months" if self.start else "")

    @property
    def columns(self) -> list[str]:
        return [*filter(None, [self.time, self.start, self.end, self.event])]

    @property
    def horizons(self) -> tuple[float, ...]:
        return tuple(dict.fromkeys((self.horizon, *self.other_horizons)))

    @property
    def horizon_text(self) -> str:
        return self.time_text(self.horizon)

    def time_text(self, time: float) -> str:
        """'60 months', '1 year', or 'time 60' where no unit is known."""
        unit = self.known_unit.removesuffix("s") if time == 1 else self.known_unit
        return f"{time:,g} {unit}" if unit else f"time {time:,g}"


class Split(Settings):
    fraction: Share | None = None
    """The share of patients drawn for training, stratified by outcome. The rest are the validation cohort."""
    column: Text | None = None
    """In place of `fraction`: the column that names each patient's cohort."""
    training: OneOrMore = ()
    """The value, or values, of `column` for the training patients."""

    @model_validator(mode="after")
    def _fraction_or_column(self) -> Self:
        given = (bool(self.fraction), bool(self.column), bool(self.training))
        if given not in {(True, False, False), (False, True, True)}:
            raise ValueError("give either 'fraction', or both 'column' and 'training'")
        return self


class QualityControl(Settings):
    column: Text
    """The column, of `data` or `samples`, that marks quality-control samples."""
    value: OneOrMore
    """Its value, or values, for them."""
    max_cv: PositiveFloat | None = None
    """Leaves out markers with a larger coefficient of variation in them: 0.3 is 30%. New cohorts keep theirs."""


class Spectra(Settings):
    mass_range: tuple[PositiveFloat, PositiveFloat] = (2500, 50000)
    """The masses to keep, in Da. The range is narrowed to what most of the training spectra cover."""
    snr: tuple[PositiveFloat, PositiveFloat] = (4, 2)
    """The signal-to-noise ratio that detects a peak, and the one that completes a cluster."""
    min_fraction: Level = 0.15
    """The share of spectra in which a peak must be detected."""
    window: Annotated[float, Field(ge=0.0001, le=0.05)] = 0.005
    """The width of a peak cluster, as a share of its mass: 0.005 is 0.5%."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.mass_range[0] >= self.mass_range[1]:
            raise ValueError("give 'mass_range' as the lowest mass, then the highest")
        if self.snr[0] < self.snr[1]:
            raise ValueError("give 'snr' as the ratio that detects a peak, then the lower one that completes a cluster")
        return self


class MarkerNames(Settings):
    model_config = ConfigDict(serialize_by_alias=True)

    file: File | None = None
    """The table of names, if it is not in `data`."""
    sheet: Text | None = None
    """Its worksheet."""
    code: Annotated[Text, Field(alias="from")]
    """The column of the names that `data` uses."""
    to: Text
    """The column of the names to show."""


class Long(Settings):
    marker: Text = "marker"
    """The column that names each row's marker."""
    value: Text = "value"
    """The column of its values."""


class Ihc(Settings):
    score: Literal["product", "h-score", "allred", "percent"] = "product"
    """How a core is scored. `product` is its extent grade times its intensity."""
    cores: Literal["mean", "median", "max"] = "mean"
    """How a patient's cores are combined, and in any format the rows of one `subject`."""
    extent_bounds: tuple[float, ...] = (0, 10, 25, 50, 75)
    """The largest percent stained of each extent grade, from grade 0 up. Anything above is the top grade."""
    max_intensity: Annotated[int, Field(ge=1, le=1000)] = 3
    """The highest intensity grade."""

    @model_validator(mode="after")
    def _rising(self) -> Self:
        bounds = list(self.extent_bounds)
        if not bounds or bounds != sorted(set(bounds)) or bounds[0] < 0 or bounds[-1] >= 100:
            raise ValueError("'extent_bounds' must rise, from 0 or more to less than 100")
        return self

    @property
    def combined(self) -> str:
        return "maximum" if self.cores == "max" else self.cores


def _outcome_kind(value: Any) -> str:
    is_class = "column" in value if isinstance(value, dict) else isinstance(value, ClassOutcome)
    return "diagnosis" if is_class else "prognosis"


Outcome = Annotated[
    Annotated[ClassOutcome, Tag("diagnosis")] | Annotated[SurvivalOutcome, Tag("prognosis")],
    Discriminator(_outcome_kind),
]


def _known_format(name: str, info: ValidationInfo) -> str:
    """The readers lie in a higher layer, so whoever loads a config says which there are."""
    formats = (info.context or {}).get("formats")
    if formats and name not in formats:
        raise ValueError("should be " + " or ".join(", ".join(map(repr, formats)).rsplit(", ", 1)))
    return name


def _regular_expression(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"is no regular expression ({error}). Write it in single quotes, as '^(P\\d+)_'") from None
    return pattern


class Source(Settings):
    data: File | None = None
    """The file of measurements; for spectra, a sample sheet with a `file` column. Relative to the config file."""
    format: Annotated[str, AfterValidator(_known_format)] = "table"
    """The layout of `data`."""
    long: Long = Field(default_factory=Long)
    """The columns of `format: long`."""
    samples: Annotated[tuple[File, ...], one_will_do(File)] = ()
    """One or more tables of clinical columns, joined on `id`."""
    sheet: Text | None = None
    """The worksheet of `data`, where more than one could be meant."""
    samples_sheet: OneOrMore = ()
    """The worksheet of `samples`, where more than one could be meant; or a list, with one for each file."""
    samples_id: OneOrMore = ()
    """The column of ids in `samples`, where it is not named as `id` is; or a list, if the files differ."""
    encoding: str | None = None
    """The encoding of text files, such as `cp1252`, where it is not recognised."""
    delimiter: str | None = None
    """What separates the columns of `data`, such as `";"` or `tab`, where it is not recognised."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where a file leaves it open."""
    missing: OneOrMore = ()
    """More spellings of a missing value, such as `<LOD`. A 0 here applies to markers alone."""
    recode: dict[Text, dict[Text, float | None]] = Field(default_factory=dict)
    """Numbers for the values of a marker or column, as `{HER2: {equivocal: 2, not done: null}}`. Null is missing."""
    id: Text | None = None
    """The column of sample ids. Without it, rows are numbered."""
    id_pattern: Annotated[str, AfterValidator(_regular_expression)] | None = None
    """A regular expression whose group takes the id out of a longer name in `data`. Other samples are left out."""
    subject: Text | None = None
    """The column whose equal values mark replicates of one patient. They are averaged."""
    pair: Text | None = None
    """The column whose equal values mark matched or related rows. Outcomes may differ. No split divides them."""
    unrelated: OneOrMore = ()
    """Columns that look like a subject or a pair, and are none. The column of `id` here keeps near-copies apart."""
    where: dict[Text, OneOrMore] = Field(default_factory=dict)
    """Keeps only the rows with these values, as `{Stage: [I, II]}`. A new cohort inherits it, if it has the column."""
    markers: OneOrMore = ()
    """Names or glob patterns of the markers. Required where `data` also holds clinical columns."""
    exclude: OneOrMore = ()
    """Names or glob patterns to leave out of `markers`."""
    marker_names: MarkerNames | None = None
    """A list of the names to show for markers that `data` has under codes."""
    covariates: OneOrMore = ()
    """What clinicians already know, such as age, stage or an existing test. The markers are judged by what they add."""
    categorical: OneOrMore = ()
    """Covariates whose numbers are codes for categories."""
    levels: dict[Text, dict[Text, OneOrMore]] = Field(default_factory=dict)
    """Levels to merge, as `{histology: {other: [squamous, large cell]}}`."""
    batch: Text | None = None
    """The column of site, plate or day. It turns on the checks for batch effects."""
    outcome: Outcome | None = None
    """What is to be predicted."""
    split: Split | None = None
    """Sets a validation cohort aside. Without it, everyone trains."""
    spectra: Spectra = Field(default_factory=Spectra)
    """From raw spectra to peaks."""
    qc: QualityControl | None = None
    """Quality-control samples, which are no patients. They give each marker's coefficient of variation."""
    ihc: Ihc = Field(default_factory=Ihc)
    """From IHC readings to scores."""
    rescale: bool = False
    """For a new cohort on another platform: each marker takes the training value at its percentile in this cohort."""
    same_units: bool = False
    """Overrules a doubt that a new cohort, or the validation cohort of a `split`, has the units of training."""
    # Columns that are no markers, though a pattern matches them, because a question gives them a role.
    carried: SkipJsonSchema[tuple[str, ...]] = ()

    @model_validator(mode="after")
    def _a_sheet_for_each(self) -> Self:
        if len(self.samples_sheet) not in {0, 1, len(self.samples)}:
            raise ValueError("give 'samples_sheet' as one worksheet, or as one for each file of 'samples'")
        return self

    @property
    def is_spectra(self) -> bool:
        """Whether `data` only lists raw spectra, whose peaks are found by jobs of their own."""
        return self.format == "spectra"

    @property
    def horizon(self) -> float | None:
        return self.outcome.horizon if isinstance(self.outcome, SurvivalOutcome) else None
