"""The permutation test: what the whole method finds in shuffled outcomes."""

from collections.abc import Iterator

import numpy as np

from panelsmith.evaluation_sets import NESTED, VALIDATION
from panelsmith.messages import counted
from panelsmith.report import words
from panelsmith.report.blocks import Section, section
from panelsmith.report.inks import GREY, drawn_models, model_ink, unshown_models
from panelsmith.report.plots import Plot, Span, frame, grid, note
from panelsmith.report.results import Results, matching
from panelsmith.report.topic import Paragraph, Sentences, Topic
from panelsmith.report.verdict import Grounds

_BINS = 40


def sections(results: Results) -> Iterator[Section]:
    yield section("chance", "Against chance", [permutation], finding=_finding(results), folded=True)


def _finding(results: Results) -> Iterator[str]:
    if (p := results.estimate(NESTED, "permutation_p")).exists:
        shuffles = counted(results.shuffles(results.headline), "shuffle")
        yield f"Against {shuffles} of the outcome, {results.label(results.headline)} had {words.p_phrase(p.value)}."


def sentences(results: Results) -> Sentences:
    tested: dict[int, list[str]] = {}
    for model in filter(results.shuffles, results.models):
        tested.setdefault(results.shuffles(model), []).append(results.label(model))
    if tested:
        counts = "; ".join(f"{counted(n, 'shuffle')} for {words.joined(names)}" for n, names in tested.items())
        text = (
            f"A permutation test repeated a {results.study.folds}-fold cross-validation of the whole method on "
            f"outcomes shuffled{' within batches' if results.study.batch else ''} ({counts})."
        )
        yield Paragraph.VALIDATION, text


def cautions(_: Results, grounds: Grounds) -> Iterator[str]:
    if grounds.credible and grounds.basis == VALIDATION and grounds.permutation_passed is False:
        yield "The training cohort did not pass its permutation test, so the result rests on validation alone."


def doubts(_: Results, grounds: Grounds) -> Iterator[str]:
    if VALIDATION in grounds.too_small and not grounds.deciding:
        yield "the validation cohort is too small to test it"


TOPIC = Topic(sections, sentences, cautions, doubts=doubts, shared=("permutations",))


def permutation(results: Results) -> Iterator[Plot]:
    table = results.table("permutations", "model", "permutation", "statistic")
    shuffled, true = table[table["permutation"] > 0], matching(table, permutation=0)
    if not (models := drawn_models(results, true[true["model"].isin(shuffled["model"])])):
        return
    (figure, axes), metric = grid(len(models), min(len(models), 2), 160, {}), words.metric_label(results.metric)
    # An empty panel scores exactly 0.5, which so lies in the middle of a bin.
    edges = (np.arange(_BINS + 2) - 0.5) / _BINS
    x = Span(f"Cross-validated {metric}", min(table["statistic"].min(), 0.3) - 1 / _BINS, steps=8)
    for model, ax in zip(models, axes, strict=True):
        null = np.histogram(matching(shuffled, model=model)["statistic"], edges)[0]
        observed, top = matching(true, model=model)["statistic"].iloc[0], null.max() * 1.08
        frame(ax, x, Span("Shuffled outcomes (count)", 0, top * 1.12, whole=True), results.label(model))
        ax.stairs(null, edges, fill=True, color=GREY, alpha=0.8)
        ax.plot([observed, observed], [0, top], color=model_ink(results, model)["color"], lw=2.2)
        p = words.p_phrase(results.estimate(NESTED, "permutation_p", model).value)
        side = "right" if observed > (x.low + x.high) / 2 else "left"
        note(ax, f"True outcome: {words.fixed(observed)}, {p}", (observed, top), (0, 5), xycoords="data", ha=side)
    legend = (
        f"The grey bars show the {metric} that the whole method, selection included, reached when the outcomes were "
        "shuffled among the patients. The line is the same for the true outcome. A line clear of the bars says "
        "that the signal is not chance. It does not say that the model is good enough to use, or rule out a bias in "
        "how the samples were collected. This is a single cross-validation, so it differs a little from the headline. "
        "A shuffle in which no marker was chosen scores 0.5."
    )
    if results.study.batch:
        legend += " Outcomes were shuffled within each batch, so bars above 0.5 show what the batches alone give away."
    yield Plot("permutation", "Permutation test", legend + unshown_models(results), figure)
