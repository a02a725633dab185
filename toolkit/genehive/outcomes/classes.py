"""Classes as the outcome. ``y`` holds their codes, and every class counts equally."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from genehive.arrays import Floats, Ints
from genehive.outcomes import metrics
from genehive.outcomes.base import (
    WITHHELD,
    Answers,
    Outcome,
    Tested,
    by_repeat,
    calls_of,
    independent_units,
    rows_of,
)
from genehive.outcomes.interval import accuracy_interval, difference_interval

_BLOCK_CELLS = 1 << 17


@dataclass(frozen=True)
class Classes(Outcome):
    """``names`` are in the order of their codes. Sensitivity is about the ``positive`` one."""

    kind = "classes"
    measure = "balanced_accuracy"
    label = "balanced accuracy"

    names: tuple[str, ...] = ()
    positive: str | None = None
    name: str | None = None

    @property
    def call_names(self) -> tuple[str, ...]:
        return self.names

    def strata(self, y: Ints) -> Ints:
        return y

    def renumbered(self, y: Ints) -> Ints:
        return np.unique(y, return_inverse=True)[1]

    def associations(self, X: Floats, y: Ints, trains: Sequence[Ints]) -> Floats:
        """The share of each gene's variance that lies between classes, which ranks as F does."""
        members = np.zeros((len(trains), y.max() + 1, len(y)))
        for fold, rows in enumerate(trains):
            members[fold, y[rows], rows] = 1
        sizes, inside = members.sum(axis=2, keepdims=True), members.sum(axis=1)
        shares = []
        for block in np.array_split(X, min(1 + X.size // _BLOCK_CELLS, X.shape[1]), axis=1):
            centred = block - block[0]  # so that a constant gene is exactly zero
            sums = (members.reshape(-1, len(y)) @ centred).reshape(len(trains), -1, block.shape[1])
            of_mean = sums.sum(axis=1) ** 2 / sizes.sum(axis=1)
            between = (sums**2 / sizes.clip(1)).sum(axis=1) - of_mean
            total = inside @ np.square(centred, out=centred) - of_mean
            shares.append(between / np.where(total > 1e-12 * of_mean, total, np.inf))
        return np.hstack(shares).round(12)  # ties go to the earlier gene, whatever the rounding

    def plain_answers(self, rule: Any, X: Floats) -> Answers:
        return Answers(rule.predict(X))

    def score(self, y: Ints, tested: Sequence[Tested]) -> float:
        """Calls are pooled within each repeat, and the repeats averaged."""
        pooled = ((y[rows_of(repeat)], calls_of(repeat)) for repeat in by_repeat(tested))
        return float(np.mean([metrics.balanced_accuracy(*each) for each in pooled]))

    def share(self, y: Ints, fold: Tested, pooled: Ints) -> float:
        sizes, truth = np.bincount(y[pooled]), y[fold.rows]
        return float(((fold.answers.calls == truth) / sizes[truth]).sum() / np.count_nonzero(sizes))

    def chance(self, y: Ints, tested: Sequence[Tested]) -> float:
        return 1 / len(np.unique(y[rows_of(tested)]))

    def interval(self, y: Ints, groups: Ints | None, tested: Sequence[Tested]) -> list[float]:
        rows, units = independent_units(tested, groups)
        return list(accuracy_interval(self.score(y, tested), y[rows], units))

    def lead(
        self, y: Ints, groups: Ints | None, tested: Sequence[Tested], rival: Sequence[Tested]
    ) -> list[float]:
        rows, units = independent_units(tested, groups)
        gains = _share_right(y, tested) - _share_right(y, rival)
        return list(difference_interval(gains[rows], y[rows], units))

    def figures(self, y: Ints, groups: Ints | None, tested: Sequence[Tested]) -> dict[str, Any]:
        confusions = [
            metrics.confusion_matrix(y[rows_of(repeat)], calls_of(repeat), len(self.names))
            for repeat in by_repeat(tested)
        ]
        confusion = np.sum(confusions, axis=0)
        rates = {name: metrics.class_rates(confusion, code) for code, name in enumerate(self.names)}
        return {
            "accuracy": float(np.mean([np.trace(each) / each.sum() for each in confusions])),
            "mcc": float(np.mean([metrics.matthews(each) for each in confusions])),
            "per_class": rates,
            "confusion": confusion[:-1, :-1].tolist(),
            **_score_figures(y, tested),
        }

    def figure_lines(self, held_out: Mapping[str, Any]) -> Iterator[str]:
        auc = "" if held_out["auc"] is None else f", AUC {held_out['auc']:.3f}"
        brier = "" if held_out["brier"] is None else f", Brier score {held_out['brier']:.3f}"
        yield f"accuracy {held_out['accuracy']:.1%}, MCC {held_out['mcc']:.3f}{auc}{brier}"
        if self.positive:
            rates = held_out["per_class"][self.positive]
            known = [name for name in ("sensitivity", "specificity") if rates[name] is not None]
            yield f"for {self.positive}: " + ", ".join(f"{n} {rates[n]:.1%}" for n in known)

    def truth_columns(self, y: Ints) -> dict[str, Any]:
        return {"class": np.array(self.names, object)[y]}

    def answer_columns(self, answers: Answers) -> dict[str, Any]:
        kind = "probability" if answers.probabilities else "score"
        scores = {f"{kind}_{name}": answers.scores[:, code] for code, name in enumerate(self.names)}
        return {"call": np.array([*self.names, ""])[answers.calls].tolist(), **scores}

    def shown(self, score: float, *, roughly: bool = False) -> str:
        return f"{score:.0%}" if roughly else f"{score:.1%}"

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"classes": list(self.names), "positive": self.positive}

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        return cls(tuple(record["classes"]), record["positive"], record.get("name"))


def _share_right(y: Ints, tested: Sequence[Tested]) -> Floats:
    """For each sample, the share of its held-out calls that were right."""
    rows = rows_of(tested)
    right = np.bincount(rows, calls_of(tested) == y[rows], len(y))
    return right / np.bincount(rows, minlength=len(y)).clip(1)


def _score_figures(y: Ints, tested: Sequence[Tested]) -> dict[str, Any]:
    """Judge the scores of the samples that got a call."""
    called = [(fold, fold.answers.calls != WITHHELD) for fold in tested]
    parts = [(y[fold.rows[given]], fold.answers.scores[given]) for fold, given in called]
    # Different folds' models score on different scales, so AUC is never pooled.
    auc = metrics.mean_or_none([metrics.auc(*part) for part in parts])
    truth, stated = (np.concatenate(side) for side in zip(*parts, strict=True))
    if not (len(truth) and all(fold.answers.probabilities for fold in tested)):
        return {"auc": auc, "brier": None, "confidence": None, "reliability": None}
    return {
        "auc": auc,
        "brier": metrics.brier(truth, stated),
        "confidence": metrics.balanced_mean(truth, stated.max(axis=1)),
        "reliability": metrics.reliability(truth, stated),
    }
