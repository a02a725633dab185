"""Cross-validates a decision tree on many gene subsets.

Only the branches that a tested sample goes down are grown. scikit-learn chooses at random among
equally good splits, so every one of them is followed, and a call is sure if they all lead to it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

from genehive.compiled import kernel
from genehive.contracts import Floats, Ints
from genehive.pipeline.folds import Folds
from genehive_plugins.classifiers.checked import UNSURE, CheckedScorer, sample_weights

_Codes = NDArray[np.uint32]  # unsigned, so the loops need no check for negative indices
_UNSEEN = -2
_MOST_NODES = 400  # in one fold; past it, scikit-learn is quicker
_TOLERANCE = 1e-10
_CLOSE = 2.5e-7
"""scikit-learn may take values that are as close as this for equal."""


class TreeScorer(CheckedScorer):
    def __init__(self, X: Floats, y: Ints, folds: Folds, **options: Any) -> None:
        super().__init__("tree", X, y, folds, **options)
        self._tree = _UncheckedTree(**options, random_state=np.random.RandomState())
        values = np.array(X.T, np.float32, order="C").astype(np.float64)
        self._state = (
            values,
            values.argsort(axis=1).astype(np.uint32),
            y.astype(np.uint32),
            sample_weights(y, folds.trains, options["class_weight"]),
            folds.tested.astype(np.int64),
            folds.starts.astype(np.int64),
            options["criterion"] == "gini",
            options["max_depth"] or len(y),
            options["min_samples_leaf"],
            0.0 if options["class_weight"] is None else _TOLERANCE,
        )

    def answer(self, genes: Ints, starts: Ints, calls: Ints, probabilities: Floats) -> None:
        _answer(genes, starts, calls, probabilities, *self._state)

    def fit(self, X: Floats, y: Ints) -> Any:
        self._tree.random_state.seed(0)  # as `fit_classifier` would, without making a new one
        with config_context(skip_parameter_validation=True):
            return self._tree.fit(X.astype(np.float32), y, check_input=False)


class _UncheckedTree(DecisionTreeClassifier):
    def predict(self, X: Floats) -> Ints:
        return super().predict(X.astype(np.float32), check_input=False)


@kernel()
def _answer(
    genes: Ints,
    starts: Ints,
    calls: Ints,
    probabilities: Floats,
    values: Floats,
    orders: _Codes,
    y: _Codes,
    weights: Floats,
    tested: Ints,
    fold_starts: Ints,
    gini: bool,
    max_depth: int,
    leaf: int,
    slack: float,
) -> None:
    """A node is a row of ``holds``: the samples that reach it, whether they train or are tested."""
    holds, depths = (
        np.ones((_MOST_NODES + 1, len(y)), np.bool_),
        np.zeros(_MOST_NODES + 1, np.int64),
    )
    totals, splits = np.empty(probabilities.shape[1]), np.empty((_MOST_NODES, 2))
    node_weights = np.empty(len(y))
    calls.fill(_UNSEEN)
    for position in range(len(calls)):
        subset, row = genes[starts[position] : starts[position + 1]], calls[position]
        for fold in range(len(weights)):
            slots = range(fold_starts[fold], fold_starts[fold + 1])
            node, n_nodes = 0, 1
            while node < n_nodes:
                here, depth = holds[node], depths[node]
                node += 1
                reaching = [s for s in slots if here[tested[s]] and row[s] != UNSURE]
                if not reaching:
                    continue
                totals.fill(0)
                for sample in range(len(y)):
                    node_weights[sample] = weights[fold, sample] * here[sample]
                    totals[y[sample]] += node_weights[sample]
                n_splits = 0
                if depth < max_depth and np.count_nonzero(totals) > 1:
                    n_splits = _best_splits(
                        subset, values, orders, y, node_weights, totals, gini, leaf, splits
                    )
                if n_splits == 0:
                    _reach_leaf(totals, slack, reaching, row, probabilities)
                elif n_splits == UNSURE or n_nodes + 2 * n_splits > _MOST_NODES:
                    for slot in reaching:
                        row[slot] = UNSURE
                else:
                    for split in range(n_splits):
                        profile, threshold = values[int(splits[split, 0])], splits[split, 1]
                        for sample in range(len(y)):
                            low = profile[sample] <= threshold
                            holds[n_nodes, sample] = here[sample] & low
                            holds[n_nodes + 1, sample] = here[sample] & ~low
                        depths[n_nodes] = depths[n_nodes + 1] = depth + 1
                        n_nodes += 2


@kernel()
def _best_splits(
    subset: Ints,
    values: Floats,
    orders: _Codes,
    y: _Codes,
    weights: Floats,
    totals: Floats,
    gini: bool,
    leaf: int,
    splits: Floats,
) -> int:
    """List the gene and threshold of every best split of a node, and count them.

    UNSURE says that rounding would decide, or that there are too many.
    """
    members, left = np.empty(len(y) + 1, np.uint32), np.empty(len(totals))
    whole = all_terms = 0.0
    for total in totals:
        whole, all_terms = whole + total, all_terms + _term(total, gini)
    best, count, doubt, tolerance = -np.inf, 0, False, _TOLERANCE * whole
    for gene in subset:
        size = 0
        for sample in orders[gene]:
            members[np.uint64(size)] = sample
            size += weights[sample] > 0
        left.fill(0)
        on_left, left_terms, right_terms = 0.0, 0.0, all_terms
        for place in range(size - leaf):
            sample = members[place]
            weight, had, has = weights[sample], left[y[sample]], totals[y[sample]] - left[y[sample]]
            left_terms += _term(had + weight, gini) - _term(had, gini)
            right_terms += _term(has - weight, gini) - _term(has, gini)
            left[y[sample]], on_left = had + weight, on_left + weight
            purity = _purity(left_terms, on_left, gini) + _purity(
                right_terms, whole - on_left, gini
            )
            if purity < best - tolerance:
                continue
            low, high = values[gene, sample], values[gene, members[place + 1]]
            if low == high or place + 1 < leaf:
                continue
            if purity > best + tolerance:
                count, doubt = 0, False
            best, doubt = max(best, purity), doubt or high - low <= _CLOSE or count == len(splits)
            if not doubt:
                splits[count, 0], splits[count, 1] = gene, low / 2 + high / 2
                count += 1
    # Rounding decides whether a split that gains nothing is made.
    if doubt or (count and best < _purity(all_terms, whole, gini) + tolerance):
        return UNSURE
    return count


@kernel(forceinline=True)
def _term(weight: float, gini: bool) -> float:
    return weight * weight if gini else weight * np.log(max(weight, 1e-300))


@kernel(forceinline=True)
def _purity(terms: float, weight: float, gini: bool) -> float:
    """Minus a node's weight times its impurity, but for what every split has in common."""
    return terms / weight if gini else terms - _term(weight, gini)


@kernel()
def _reach_leaf(
    totals: Floats, slack: float, slots: list[int], calls: Ints, probabilities: Floats
) -> None:
    """Give these slots the leaf's answer, or UNSURE if another leaf gave them another one."""
    call, whole = int(totals.argmax()), totals.sum()
    for code in range(len(totals)):
        if code != call and totals[call] - totals[code] < slack * whole:
            call = UNSURE
            break
    for slot in slots:
        agrees = calls[slot] == call
        if len(probabilities):
            for code in range(len(totals)):
                agrees &= probabilities[slot, code] == totals[code] / whole
                probabilities[slot, code] = totals[code] / whole
        calls[slot] = call if agrees or calls[slot] == _UNSEEN else UNSURE
