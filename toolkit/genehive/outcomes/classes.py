"""Classes as the outcome. ``y`` holds their codes, and every class counts equally."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from genehive.arrays import Floats, Ints, tiles
from genehive.errors import InputError, listing, unknown_name
from genehive.options import Option
from genehive.outcomes import effects, metrics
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
from genehive.outcomes.diagnosis import NAMES, diagnostic_figures
from genehive.outcomes.interval import EVIDENCE_PER_SAMPLE, accuracy_interval, difference_interval

_WITHOUT = re.compile(
    r"(?i)(?<![a-z])(normal|healthy|controls?|ctrl|benign|neg(ative)?|non?|not|false|wt)(?![a-z])"
    r"|^(latent|inactive|un(infected|affected|treated)|non(resp|tumo|cancer|malig)\w+|0)$|-$"
)
_SHARE = Option("prevalence", float, 0.5, "A class's share", above=0, high=1)
_ROUNDED_SHARES = 0.02


@dataclass(frozen=True)
class Classes(Outcome):
    """``names`` are in the order of their codes. Sensitivity is about the ``positive`` one.

    Predictive values are for the class shares in ``population``, or else the samples' own. Samples
    that had no part in any fit are ``independent``, and give narrower intervals than folds do.
    """

    kind = "classes"
    measure = "balanced_accuracy"
    label = "balanced accuracy"

    names: tuple[str, ...] = ()
    positive: str | None = None
    name: str | None = None
    population: tuple[float, ...] | None = None
    independent: bool = False

    @property
    def case(self) -> int | None:
        """Of two classes, the code of the one that sensitivity is about: by default the later."""
        if len(self.names) != 2:
            return None
        return 1 if (plain := self._plain_case()) is None else plain

    def stated_case(self) -> int:
        """The same where a wrong guess would make a wrong test."""
        if len(self.names) != 2:
            raise InputError(
                f"A cut-off, or a single prevalence, needs two classes, and there are "
                f"{len(self.names)}. Keep two with --classes, or make two with --merge."
            )
        if (case := self._plain_case()) is None:
            raise InputError(
                f"Name the class to detect with --positive-class: {listing(self.names)}."
            )
        return case

    def shares_of(self, prevalence: Any) -> Floats:
        """Take the positive class's share, or each class's as a mapping or as ``A=0.1,B=0.9``."""
        if isinstance(prevalence, str) and "=" in prevalence:
            prevalence = dict(re.findall(r"\s*(.+?)\s*=([^,]*),?", prevalence))
        if not isinstance(prevalence, Mapping):
            prevalence = {self.names[self.stated_case()]: prevalence}
        given = {str(name): _SHARE.check(share) for name, share in prevalence.items()}
        for name in set(given) - set(self.names):
            raise unknown_name("class", name, self.names)
        if len(absent := [name for name in self.names if name not in given]) == 1:
            given[absent[0]] = 1 - sum(given.values())
        shares = np.array([given.get(name, 0.0) for name in self.names])
        if shares.min() <= 0 or abs(shares.sum() - 1) > _ROUNDED_SHARES:
            raise InputError(
                f"The prevalence must give each of {listing(self.names)} a share above 0, with a "
                f"sum of 1; got {shares.round(4).tolist()}."
            )
        return shares / shares.sum()

    def in_population(self, prevalence: Any) -> Self:
        return replace(self, population=tuple(self.shares_of(prevalence).tolist()))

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
        for fold, train in enumerate(trains):
            members[fold, y[train], train] = 1
        sizes, inside = members.sum(axis=2, keepdims=True), members.sum(axis=1)
        sums = np.zeros((*sizes.shape[:2], X.shape[1]))
        squares = np.zeros((len(trains), X.shape[1]))
        for rows, genes in tiles(X):
            centred = X[rows, genes] - X[0, genes]  # so that a constant gene is exactly zero
            sums[..., genes] += members[..., rows] @ centred
            squares[:, genes] += inside[:, rows] @ np.square(centred, out=centred)
        of_mean = sums.sum(axis=1) ** 2 / sizes.sum(axis=1)
        between = (np.square(sums, out=sums) / sizes.clip(1)).sum(axis=1) - of_mean
        total = squares - of_mean
        shares = between / np.where(total > 1e-12 * of_mean, total, np.inf)
        return shares.round(12)  # ties go to the earlier gene, whatever the rounding

    def p_values(self, associations: Floats, y: Ints) -> Floats:
        return effects.p_values(associations, y)

    def gene_figures(self, X: Floats, y: Ints) -> dict[str, Any]:
        return effects.gene_figures(self.names, self.case, X, y)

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
        return list(accuracy_interval(self.score(y, tested), y[rows], units, self._evidence))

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
        if self.population:
            rates = {
                name: each | metrics.predictive_values(confusion, code, np.array(self.population))
                for code, (name, each) in enumerate(rates.items())
            }
        two_classes = {}
        if (case := self.case) is not None:
            prevalence = self.population[case] if self.population else None
            two_classes = diagnostic_figures(
                y,
                groups,
                tested,
                case=case,
                prevalence=prevalence,
                evidence_per_sample=self._evidence,
            )
        return {
            **two_classes,
            "accuracy": float(np.mean([np.trace(each) / each.sum() for each in confusions])),
            "mcc": float(np.mean([metrics.matthews(each) for each in confusions])),
            "per_class": rates,
            "confusion": confusion[:-1, :-1].tolist(),
            **_score_figures(y, tested, self.population),
        }

    def figure_lines(self, held_out: Mapping[str, Any]) -> Iterator[str]:
        auc = "" if held_out["auc"] is None else f", AUC {held_out['auc']:.3f}"
        if area := held_out.get("intervals", {}).get("auc"):
            auc += f" ({area[0]:.2f} to {area[1]:.2f})"
        brier = "" if held_out["brier"] is None else f", Brier score {held_out['brier']:.3f}"
        yield f"accuracy {held_out['accuracy']:.1%}, MCC {held_out['mcc']:.3f}{auc}{brier}"
        if (case := self.case) is None or "intervals" not in held_out:
            return

        def shown(*keys: str) -> str:
            spans = {
                key: held_out["intervals"][key] for key in keys if key in held_out["intervals"]
            }
            return ", ".join(
                f"{NAMES[key]} {held_out[key]:.1%} ({low:.0%} to {high:.0%})"
                for key, (low, high) in spans.items()
            )

        yield f"for {self.names[case]}: {shown('sensitivity', 'specificity')}"
        if values := shown("ppv", "npv"):
            yield f"at a prevalence of {100 * held_out['prevalence']:.3g}%: {values}"

    def truth_columns(self, y: Ints) -> dict[str, Any]:
        return {"class": np.array(self.names, object)[y]}

    def answer_columns(self, answers: Answers) -> dict[str, Any]:
        kind = "probability" if answers.probabilities else "score"
        scores = {f"{kind}_{name}": answers.scores[:, code] for code, name in enumerate(self.names)}
        return {"call": np.array([*self.names, ""])[answers.calls].tolist(), **scores}

    def shown(self, score: float, *, roughly: bool = False) -> str:
        return f"{score:.0%}" if roughly else f"{score:.1%}"

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "classes": list(self.names),
            "positive": self.positive,
            "population": self.population,
        }

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        return cls(
            tuple(record["classes"]),
            record["positive"],
            record.get("name"),
            record.get("population") and tuple(record["population"]),
        )

    @property
    def _evidence(self) -> float:
        return 1.0 if self.independent else EVIDENCE_PER_SAMPLE

    def _plain_case(self) -> int | None:
        """The class that was named, or the one beside a class whose name means "without"."""
        if self.positive in self.names:
            return self.names.index(self.positive)
        without = [bool(_WITHOUT.search(name)) for name in self.names]
        return without.index(False) if sum(without) == 1 else None


def as_classes(outcome: Outcome) -> Classes:
    if not isinstance(outcome, Classes):
        raise InputError(f"A cut-off or a prevalence is for classes, not {outcome.kind}. Drop it.")
    return outcome


def _share_right(y: Ints, tested: Sequence[Tested]) -> Floats:
    """For each sample, the share of its held-out calls that were right."""
    rows = rows_of(tested)
    right = np.bincount(rows, calls_of(tested) == y[rows], len(y))
    return right / np.bincount(rows, minlength=len(y)).clip(1)


def _score_figures(
    y: Ints, tested: Sequence[Tested], population: Sequence[float] | None
) -> dict[str, Any]:
    """Judge the scores of the samples that got a call."""
    called = [(fold, fold.answers.calls != WITHHELD) for fold in tested]
    parts = [(y[fold.rows[given]], fold.answers.scores[given]) for fold, given in called]
    # Different folds' models score on different scales, so AUC is never pooled.
    auc = metrics.mean_or_none([metrics.auc(*part) for part in parts])
    truth, stated = (np.concatenate(side) for side in zip(*parts, strict=True))
    if not (len(truth) and all(fold.answers.probabilities for fold in tested)):
        return {"auc": auc, "brier": None, "confidence": None, "reliability": None}
    # Each class weighs what the probabilities assume.
    weights = (
        np.ones(len(truth))
        if population is None
        else np.array(population)[truth] / np.bincount(truth)[truth]
    )
    calls = calls_of(tested)[calls_of(tested) != WITHHELD]
    return {
        "auc": auc,
        "brier": metrics.brier(truth, stated, weights),
        "confidence": float(np.average(stated[np.arange(len(calls)), calls], weights=weights)),
        "reliability": metrics.reliability(truth, stated, weights),
    }
