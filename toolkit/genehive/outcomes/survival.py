"""Time to an event as the outcome. ``y`` is what ``follow_up`` returns.

A call is a risk group, and the last column of the scores is the risk: the log hazard ratio to the
median training patient.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from genehive.arrays import Floats, Ints, Truth
from genehive.errors import InputError
from genehive.outcomes import concordance, risk_groups
from genehive.outcomes.base import WITHHELD, Answers, Outcome, Tested, calls_of, rows_of
from genehive.outcomes.cox import RiskSets, fit_cox
from genehive.outcomes.interval import EVIDENCE_PER_SAMPLE, wilson_interval
from genehive.outcomes.metrics import Z_95
from genehive.outcomes.times import cohorts_of

_CHANCE = 0.5
# The share of events that somebody in their fold has to outlast.
_FEWEST_PAIRED = 0.5
_BLOCK_CELLS, _FEWEST_IN_A_BLOCK = 1 << 17, 512
# Past this quantile of the times, too few patients are left to stand for the censored ones.
_HORIZON_QUANTILE = 0.9
# Where every pair agrees, the spread says nothing. An event is then worth this many coin tosses.
_MOST_TOSSES_PER_EVENT = 4
# Prognostic panels vary more between training sets than classifiers do. With the evidence that a
# sample gives those, the interval covered under nine times in ten.
_EVIDENCE_FOR_CONCORDANCE = 0.3


@dataclass(frozen=True)
class Survival(Outcome):
    """Judged by Harrell's C within each fold, since two folds' risks are not on one scale.

    Samples that had no part in any fit are ``independent``, and need no allowance for folds.
    """

    kind = "survival"
    measure = "concordance"
    label = "concordance index"
    withheld_counts_as = "a guess"

    name: str | None = None
    independent: bool = False

    @property
    def call_names(self) -> tuple[str, ...]:
        return ("low", "high")

    def strata(self, y: Truth) -> Ints:
        return y["event"].astype(np.int64)

    def populations(self, y: Truth) -> Ints:
        return np.zeros(len(y), np.int64)

    def check_folds(self, y: Truth, tests: Sequence[Ints]) -> None:
        blank = [Answers(0 * rows, np.zeros((len(rows), 1))) for rows in tests]
        held = _HeldOut.of(y, [Tested(0, *fold) for fold in zip(tests, blank, strict=True)])
        paired = concordance.leading_pairs(held.y, held.risk, held.blocks).comparable > 0
        if paired.sum() <= held.y["event"].sum() * _FEWEST_PAIRED:
            raise InputError(
                "Survival is judged on pairs of patients within a fold, and these folds are too "
                "small to hold enough. Use fewer, such as --folds 5."
            )

    def shuffled(self, y: Truth, groups: Ints | None, rng: np.random.Generator) -> Truth:
        shuffled, cohorts = y.copy(), cohorts_of(y)
        for cohort in np.unique(cohorts):
            rows = cohorts == cohort
            shuffled[rows] = super().shuffled(
                y[rows], None if groups is None else groups[rows], rng
            )
        return shuffled

    def associations(self, X: Floats, y: Truth, trains: Sequence[Ints]) -> Floats:
        """The statistic of each gene's Cox score test."""
        scores = np.zeros((len(trains), X.shape[1]))
        width = max(_FEWEST_IN_A_BLOCK, _BLOCK_CELLS // len(X))
        for row, train in zip(scores, trains, strict=True):
            sets = RiskSets(y[train])
            expected, _, totals = sets.expected(np.zeros(len(train)))
            for start in range(0, len(row), width):
                block = X[train[sets.order], start : start + width]
                block -= block[0].copy()  # so that a constant gene is exactly zero
                squares, means = expected @ block**2, sets.sums(block) / totals[:, None]
                information = squares - np.einsum("eg,eg->g", means, means)
                information[information <= 1e-12 * squares] = np.inf
                row[start : start + width] = ((sets.event - expected) @ block) ** 2 / information
        return scores.round(10)  # ties go to the earlier gene, whatever the rounding

    def p_values(self, associations: Floats, y: Truth) -> Floats:
        from scipy.special import chdtrc

        return chdtrc(1, associations)

    def gene_figures(self, X: Floats, y: Truth) -> dict[str, Any]:
        """Each gene's hazard ratio for one standard deviation, and its concordance, by itself."""
        sets, cohorts, ratios, shares = RiskSets(y), cohorts_of(y), [], []
        for values in X.T:
            (weight,) = fit_cox(values[:, None] / (values.std() or 1.0), sets).weights
            ratios.append(np.exp(weight))
            shares.append(concordance.leading_pairs(y, weight * values, cohorts).share())
        return {
            "direction": ["higher risk" if ratio > 1 else "lower risk" for ratio in ratios],
            "hazard_ratio": np.array(ratios),
            "concordance": np.array(shares, np.float64),
        }

    def plain_answers(self, rule: Any, X: Floats) -> Answers:
        return Answers(rule.predict(X), rule.scores(X))

    def score(self, y: Truth, tested: Sequence[Tested]) -> float:
        """The mean over the folds, by their events. A withheld risk orders no pair, and ties."""
        return _HeldOut.of(y, tested).estimate()

    def share(self, y: Truth, fold: Tested, pooled: Ints) -> float:
        return self.score(y, [fold]) * y["event"][fold.rows].sum() / y["event"][pooled].sum()

    def chance(self, y: Truth, tested: Sequence[Tested]) -> float:
        return _CHANCE

    def interval(self, y: Truth, groups: Ints | None, tested: Sequence[Tested]) -> list[float]:
        held = _HeldOut.of(y, tested)
        estimate, variance = held.estimate(), _variance(held.influence(len(y)), groups)
        tosses = _MOST_TOSSES_PER_EVENT * float(held.y["event"][held.patients(groups)].sum())
        if variance > 0 and 0 < estimate < 1:
            tosses = min(tosses, estimate * (1 - estimate) / variance)
        return list(wilson_interval(estimate, self._pair_evidence * tosses)) if tosses else [0, 1]

    def lead(
        self, y: Truth, groups: Ints | None, tested: Sequence[Tested], rival: Sequence[Tested]
    ) -> list[float]:
        ours, theirs = _HeldOut.of(y, tested), _HeldOut.of(y, rival)
        variance = _variance(ours.influence(len(y)) - theirs.influence(len(y)), groups)
        gain = ours.estimate() - theirs.estimate()
        reach = Z_95 * (variance / self._pair_evidence) ** 0.5
        return [gain - reach, gain + reach]

    def figures(self, y: Truth, groups: Ints | None, tested: Sequence[Tested]) -> dict[str, Any]:
        held, cohorts = _HeldOut.of(y, tested), cohorts_of(y)
        followed = np.ones(len(y))
        for cohort in np.unique(cohorts):
            followed[cohorts == cohort] = concordance.still_followed(y[cohorts == cohort])
        # An event that ties with its cohort's last censoring would otherwise weigh without limit.
        weighed = (held.y, held.risk, held.blocks, followed[held.rows].clip(1 / len(y)))
        horizon = float(np.quantile(y["time"], _HORIZON_QUANTILE))
        areas = {
            time: concordance.auc_at(*weighed, time)
            for time in risk_groups.round_times(horizon)[1:].tolist()
        }
        patients = held.patients(groups)
        events = int(held.y["event"][patients].sum())
        patients = patients[~np.isnan(held.risk[patients])]
        return {
            "events": events,
            "uno_concordance": concordance.uno(*weighed, horizon),
            "horizon": horizon,
            "auc_by_time": [{"time": t, "auc": auc} for t, auc in areas.items() if auc is not None],
            **self._group_figures(
                held.y[patients], held.risk[patients], calls_of(tested)[patients]
            ),
        }

    def _group_figures(self, y: Truth, risk: Floats, calls: Ints) -> dict[str, Any]:
        marks = risk_groups.round_times(y["time"].max(initial=0))
        curves = {
            self.call_names[code]: risk_groups.kaplan_meier(y[calls == code], marks)
            for code in np.unique(calls)
        }
        tests: dict[str, Any] = dict.fromkeys(("log_rank", "hazard_ratio", "hazard_ratio_per_sd"))
        if len(curves) > 1:
            tests = {
                "log_rank": risk_groups.log_rank(y, calls > 0, self._evidence),
                "hazard_ratio": risk_groups.hazard_ratio(y, calls.astype(float), self._evidence),
                "hazard_ratio_per_sd": risk_groups.hazard_ratio(
                    y, risk / risk.std(), self._evidence
                ),
            }
        return {"at_risk_times": marks.tolist(), "risk_groups": curves, **tests}

    @property
    def _pair_evidence(self) -> float:
        return 1.0 if self.independent else _EVIDENCE_FOR_CONCORDANCE

    @property
    def _evidence(self) -> float:
        return 1.0 if self.independent else EVIDENCE_PER_SAMPLE

    def figure_lines(self, held_out: Mapping[str, Any]) -> Iterator[str]:
        parts = [f"{held_out['events']} events"]
        if (uno := held_out["uno_concordance"]) is not None:
            parts.append(f"Uno's C {uno:.3f}")
        if areas := held_out["auc_by_time"]:
            middle = areas[len(areas) // 2]
            parts.append(f"AUC {middle['auc']:.3f} at time {middle['time']:g}")
        yield ", ".join(parts)
        parts = []
        if ratio := held_out["hazard_ratio"]:
            low, high = ratio["interval"]
            parts.append(f"hazard ratio {ratio['ratio']:.2f} ({low:.2f} to {high:.2f})")
        if test := held_out["log_rank"]:
            parts.append(f"log-rank p = {test['corrected_p_value']:.2g}")
            if not self.independent:
                parts[-1] += f" ({test['p_value']:.2g} before allowing for the folds' overlap)"
        if parts:
            yield "high against low risk: " + ", ".join(parts)

    def truth_columns(self, y: Truth) -> dict[str, Any]:
        return {"time": y["time"], "event": y["event"].astype(np.int64)}

    def answer_columns(self, answers: Answers) -> dict[str, Any]:
        names = np.array([*self.call_names, ""])[answers.calls].tolist()
        return {"risk": _risk(answers), "risk_group": names}

    def shown(self, score: float, *, roughly: bool = False) -> str:
        return f"{score:.2f}" if roughly else f"{score:.3f}"

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        return cls(record.get("name"))


class _HeldOut(NamedTuple):
    """Every held-out answer in one list. A block is a fold's patients of one cohort."""

    rows: Ints
    y: Truth
    risk: Floats
    folds: Ints
    blocks: Ints
    repeats: Ints

    @classmethod
    def of(cls, y: Truth, tested: Sequence[Tested]) -> Self:
        rows = rows_of(tested)
        folds = np.repeat(np.arange(len(tested)), [len(fold.rows) for fold in tested])
        blocks = folds * (cohorts_of(y).max() + 1) + cohorts_of(y)[rows]
        risk = np.concatenate([_risk(fold.answers) for fold in tested])
        return cls(rows, y[rows], risk, folds, blocks, np.array([each.repeat for each in tested]))

    def estimate(self) -> float:
        weights, by_fold, _ = self._by_fold(
            concordance.leading_pairs(self.y, self.risk, self.blocks)
        )
        return float(_CHANCE + weights @ (by_fold - _CHANCE))

    def influence(self, n_samples: int) -> Floats:
        """How far each sample pulls the estimate, through all the pairs that it is in."""
        leading = concordance.leading_pairs(self.y, self.risk, self.blocks)
        right, comparable = np.add(
            leading, concordance.trailing_pairs(self.y, self.risk, self.blocks)
        )
        weights, by_fold, pairs = (each[self.folds] for each in self._by_fold(leading))
        pull = weights * (right - by_fold * comparable) / pairs.clip(1)
        return np.bincount(self.rows, pull, n_samples).astype(np.float64)

    def patients(self, groups: Ints | None) -> Ints:
        """The first answer for each patient: a group's samples that share a follow-up are one."""
        units = self.rows if groups is None else groups[self.rows]
        keys = np.column_stack([units, self.y["event"], self.y["time"]])
        return np.unique(keys, axis=0, return_index=True)[1]

    def _by_fold(self, leading: concordance.Pairs) -> tuple[Floats, Floats, Floats]:
        """Return each fold's weight, its concordance and its number of pairs."""
        right, pairs, events = (
            np.bincount(self.folds, part).astype(np.float64) for part in (*leading, self.y["event"])
        )
        of_repeat = np.bincount(self.repeats, events)
        weights = events / (of_repeat[self.repeats] * np.count_nonzero(of_repeat)).clip(1)
        return weights, np.where(pairs > 0, right / pairs.clip(1), _CHANCE), pairs


def _risk(answers: Answers) -> Floats:
    return np.where(answers.calls == WITHHELD, np.nan, answers.scores[:, -1])


def _variance(influence: Floats, groups: Ints | None) -> float:
    by_unit = influence if groups is None else np.bincount(groups, influence)
    return float(by_unit @ by_unit)
