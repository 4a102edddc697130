"""The topics under each part of the page. Their sections, sentences and cautions come in this order."""

from panelsmith.report.topic import Topic
from panelsmith.report.topics import (
    added_value,
    assay,
    batches,
    calibration,
    chance,
    comparison,
    cutoffs,
    design,
    elimination,
    missingness,
    models,
    new_cohorts,
    notes,
    patients,
    performance,
    pooling,
    quality_control,
    ratios,
    risk_groups,
    sample_level,
    screen,
    selection,
    stability,
)

RESULTS, MANUSCRIPT = "Results", "For the manuscript"
PARTS = {
    "The data": [
        patients.TOPIC,
        assay.TOPIC,
        quality_control.TOPIC,
        missingness.TOPIC,
        batches.TOPIC,
        new_cohorts.TOPIC,
    ],
    RESULTS: [
        added_value.TOPIC,
        performance.TOPIC,
        design.TOPIC,
        pooling.TOPIC,
        comparison.TOPIC,
        screen.TOPIC,
        selection.TOPIC,
        risk_groups.TOPIC,
        ratios.TOPIC,
        cutoffs.TOPIC,
        elimination.TOPIC,
        chance.TOPIC,
        sample_level.TOPIC,
        stability.TOPIC,
        calibration.TOPIC,
        notes.TOPIC,
    ],
    MANUSCRIPT: [models.TOPIC],
}


def topics() -> list[Topic]:
    return [topic for part in PARTS.values() for topic in part]
