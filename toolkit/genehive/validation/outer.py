"""One outer fold: fit on its training samples, then answer for its held-out ones."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from genehive.contracts import Ints, Training
from genehive.errors import InputError
from genehive.method import Method
from genehive.models.adapting import adapt_predictor
from genehive.models.predictor import Predictor
from genehive.outcomes import Answers, Tested
from genehive.pipeline.classifying import fit_rule
from genehive.pipeline.fitting import Fit, fit_rows, one_thread
from genehive.pipeline.prefiltering import top_genes
from genehive.pipeline.preprocessed import Preprocessed
from genehive.pipeline.seeds import FitStream, generator
from genehive.validation.plan import OuterFold

CONTROLS = {
    "top_ranked": "the top-ranked genes",
    "random_panel": "a random panel",
    "all_genes": "all the genes",
    "clinical": "the covariates alone",
}
_RANDOM_PANELS = 3
_OPTIONAL = ("adapted", "uncut")
_PLAIN = ("search_score", "search_accuracy", "cut_short", "seconds", "candidates", "trace")


@dataclass(frozen=True, kw_only=True)
class FoldResult:
    """A fold's panel and held-out answers.

    ``controls`` has each control's answers, for each draw. ``by_size`` has those of the search's
    panels of other sizes, and ``adapted`` those after adapting to a left-out cohort, unlabelled.
    ``uncut`` has the answers without a cut-off, if there is one.
    """

    fold: OuterFold
    panel: Ints
    references: Ints
    answers: Answers
    seconds: float
    cut_short: str | None
    search_score: float | None
    search_accuracy: float | None
    candidates: int | None
    trace: list[tuple[int, float, int]]
    controls: dict[str, list[Answers]] = field(default_factory=dict)
    by_size: dict[int, Answers] = field(default_factory=dict)
    adapted: Answers | None = None
    uncut: Answers | None = None

    def without_cut_off(self) -> Self:
        """A cut-off trades one error for the other. Signal and controls are judged before that."""
        return replace(self, answers=self.uncut, uncut=None) if self.uncut else self

    def tested(self, answers: Answers | None = None) -> Tested:
        """The fold's held-out rows, with its own answers or these."""
        return Tested(self.fold.repeat, self.fold.test, answers or self.answers)

    def to_dict(self) -> dict[str, Any]:
        """Return all but the fold, as JSON values."""
        return {
            "panel": self.panel.tolist(),
            "references": self.references.tolist(),
            **_stored(self.answers),
            **{name: getattr(self, name) for name in _PLAIN},
            "controls": {name: list(map(_stored, draws)) for name, draws in self.controls.items()},
            **{name: _stored(each) for name in _OPTIONAL if (each := getattr(self, name))},
            "by_size": {str(size): _stored(each) for size, each in self.by_size.items()},
        }

    @classmethod
    def from_dict(cls, fold: OuterFold, record: Mapping[str, Any]) -> Self:
        controls, by_size = record.get("controls", {}), record.get("by_size", {})
        rest = {name: record[name] for name in _PLAIN}
        rest |= {name: _restored(record[name]) for name in _OPTIONAL if record.get(name)}
        return cls(
            fold=fold,
            panel=np.array(record["panel"], np.int64),
            references=np.array(record.get("references", ()), np.int64),
            answers=_restored(record),
            controls={name: list(map(_restored, draws)) for name, draws in controls.items()},
            by_size={int(size): _restored(each) for size, each in by_size.items()},
            **rest,
        )


def run_fold(
    method: Method, training: Training, fold: OuterFold, *, controls: bool = True
) -> FoldResult:
    """Fit, and test on any held-out rows. Without ``controls``, the size curve is left out too."""
    started = time.perf_counter()
    fitted, seen = fit_rows(method, training, fold.train, fold.seed)
    seconds, search = time.perf_counter() - started, fitted.search
    answers = Answers(fold.test)
    more: dict[str, Any] = {}
    if fitted.predictor and len(fold.test):
        with one_thread():
            answers, more = _answers(fitted.predictor, training.take(fold.test, fitted.reads), fold)
            more |= _other_panels(method, fitted, seen, fold) if controls else {}
    return FoldResult(
        fold=fold,
        panel=fitted.panel,
        references=fitted.references,
        answers=answers,
        seconds=seconds,
        cut_short=fitted.cut_short,
        search_score=search.score if search else None,
        search_accuracy=search.accuracy if search else None,
        candidates=search.candidates if search else None,
        trace=search.trace if search else [],
        **more,
    )


def _answers(
    predictor: Predictor, unseen: Training, fold: OuterFold
) -> tuple[Answers, dict[str, Any]]:
    """Return the answers, and those after adapting and without the cut-off, where they apply."""

    def answers(each: Predictor) -> Answers:
        return each.predict(unseen.X, unseen.covariates).answers

    others = {}
    if fold.cohort:
        with suppress(InputError):  # Adapting may be refused.
            others["adapted"] = answers(adapt_predictor(predictor, unseen.X))
    if predictor.decision:
        others["uncut"] = answers(replace(predictor, decision=None))
    return answers(predictor), others


def _other_panels(
    method: Method, fitted: Fit, seen: Preprocessed, fold: OuterFold
) -> dict[str, Any]:
    rng, unseen = generator(fold.seed, FitStream.CONTROLS), seen.on_rows(fold.test)
    outcome = seen.given.outcome
    size, n_genes = len(fitted.panel), len(seen.columns)

    def answers(genes: Ints | None) -> Answers:
        train, test = (
            each.whole.with_covariates() if genes is None else each.features(genes)
            for each in (seen, unseen)
        )
        return outcome.plain_answers(fit_rule(method.classifier, train), test.X)

    ranking = seen.places(fitted.candidates)
    if not (method.prefilter and method.prefilter[-1].spec.ranks and len(ranking) >= size):
        ranking = top_genes(seen.whole.associations(), size)
    draws: dict[str, list[Any]] = {
        "top_ranked": [ranking[:size]],
        "random_panel": [rng.choice(n_genes, size, replace=False) for _ in range(_RANDOM_PANELS)],
        "all_genes": [None],
    }
    if seen.clinical:
        draws["clinical"] = [fitted.panel[:0]]
    controls, by_size = {}, {}
    # A user's classifier may fit the panel but not, say, all the genes. The run goes on without.
    for name, panels in draws.items():
        with suppress(InputError):
            controls[name] = [answers(genes) for genes in panels]
    for genes in fitted.path:
        with suppress(InputError):
            by_size[len(genes)] = answers(seen.places(genes))
    return {"controls": controls, "by_size": by_size}


def _stored(answers: Answers) -> dict[str, Any]:
    calls, scores = np.asarray(answers.calls).tolist(), answers.scores.tolist()
    return {"calls": calls, "scores": scores, "probabilities": answers.probabilities}


def _restored(record: Mapping[str, Any]) -> Answers:
    calls, scores = np.array(record["calls"], np.int64), np.array(record["scores"], np.float64)
    return Answers(calls, scores, record["probabilities"])
