"""Cross-validates ridge logistic regression on many gene subsets.

Newton's method fits all the samples. Each fold starts from that fit and goes on by BFGS, with that
fit's Hessian as its first guess, until no further step could change its calls. Most folds of
leave-one-out need no step at all. So the calls are those of the optimum, which scikit-learn nears
as its tolerance shrinks.

The first class has a logit of zero. Coefficients are the other classes by the genes, with the
intercept as a last gene of ones.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from genehive.compiled import kernel
from genehive.contracts import Bools, Floats, Ints
from genehive.pipeline.folds import Folds
from genehive_plugins.classifiers.checked import (
    UNSURE,
    CheckedScorer,
    call_best,
    class_counts,
    sample_weights,
)
from genehive_plugins.classifiers.standard import logistic

_USUAL_MAX_ITER = 100
_STEPS = 30  # on one Hessian
_HESSIANS = 12
_TIE = 1e-6
_CAUTION = 4.0
"""How many times the next step a logit may be from its optimum, for each sample left out."""


class _Model(NamedTuple):
    """``design`` is genes by samples; the other tables are classes by samples."""

    design: Floats
    members: Floats
    ridge: float
    coefficients: Floats
    logits: Floats
    shares: Floats


class LogisticScorer(CheckedScorer):
    def __init__(self, X: Floats, y: Ints, folds: Folds, C: float, **options: Any) -> None:
        super().__init__(logistic, X, y, folds, C=C, **options)
        self.answer = partial(
            _answer,
            np.array((X - X.mean(axis=0)).T, order="C"),
            (y == np.arange(1, self.n_classes)[:, None]).astype(np.float64),
            1 / C,
            sample_weights(y, np.ones((1, len(y)), bool), options["class_weight"])[0],
            sample_weights(y, folds.trains, options["class_weight"]),
            class_counts(y, folds).min(axis=0) > 0,
            _CAUTION * np.maximum(len(y) - folds.trains.sum(axis=1), 1),
            folds.tested.astype(np.int64),
            folds.starts.astype(np.int64),
        )


def scorer(
    X: Floats, y: Ints, folds: Folds, *, max_iter: int, **options: Any
) -> LogisticScorer | None:
    """Whoever lowers ``max_iter`` wants a fit that stops short, and gets scikit-learn's."""
    covered = max_iter >= _USUAL_MAX_ITER and y.max() > 0 and np.bincount(y).all()
    return LogisticScorer(X, y, folds, max_iter=max_iter, **options) if covered else None


@kernel()
def _answer(
    values: Floats,
    members: Floats,
    ridge: float,
    all_weights: Floats,
    weights: Floats,
    has_every_class: Bools,
    cautions: Floats,
    tested: Ints,
    fold_starts: Ints,
    genes: Ints,
    starts: Ints,
    calls: Ints,
    probabilities: Floats,
) -> None:
    calls.fill(UNSURE)
    for position in range(len(calls)):
        subset = genes[starts[position] : starts[position + 1]]
        size = len(members) * (len(subset) + 1)
        # Beyond this, the Hessians take longer than scikit-learn does for all the folds.
        if size**3 > 1e7 * len(weights):
            continue
        design = np.ones((len(subset) + 1, values.shape[1]))
        for index, gene in enumerate(subset):
            for sample in range(values.shape[1]):
                design[index, sample] = values[gene, sample]
        shares = np.full(members.shape, 1 / (len(members) + 1))
        whole = _Model(design, members, ridge, np.zeros(size), np.zeros(members.shape), shares)
        for _ in range(3 * _HESSIANS):
            inverse = _inverse_hessian(whole, all_weights)
            whole, steps = _descend(whole, all_weights, inverse, tested[:0], 20.0, 6)
            if steps <= 2:
                break
        else:
            continue
        for fold in range(len(weights)):
            if not has_every_class[fold]:
                continue
            slots = slice(fold_starts[fold], fold_starts[fold + 1])
            caution = 1 / _TIE if len(probabilities) else cautions[fold]
            model, guess = whole, inverse
            for _ in range(_HESSIANS):
                model, steps = _descend(model, weights[fold], guess, tested[slots], caution, _STEPS)
                if steps < _STEPS:
                    _call(model.logits, tested[slots], calls[position, slots], probabilities[slots])
                    break
                guess = _inverse_hessian(model, weights[fold])


@kernel()
def _descend(
    model: _Model, weights: Floats, inverse: Floats, tested: Ints, caution: float, most: int
) -> tuple[_Model, int]:
    """Take BFGS steps until the next is too small to matter; return the model and their count."""
    gradient = _gradient(model, weights)
    moves, bends = np.empty((most, len(gradient))), np.empty((most, len(gradient)))
    for steps in range(most):
        move = _direction(gradient, inverse, moves[:steps], bends[:steps])
        shift = move.reshape(len(model.logits), -1) @ model.design
        # The more steps it has taken, the worse the Hessian fits, and the less a small one says.
        reach = min(caution * (1 + steps) ** 2, 1 / _TIE) * _largest(shift)
        if reach < 1 and reach < max(_least_margin(model.logits, tested), _TIE):
            return model, steps
        slope, length = float(gradient @ move), 1.0
        while True:
            trial = _moved(model, move, shift, length)
            after = _gradient(trial, weights)
            rise = float(after @ move)
            if not rise > -slope / 2 > 0:
                break
            length *= max(0.1, slope / (slope - rise))
        if not rise > slope:  # only rounding error is left
            break
        # Scaled so that each move times its bend is one.
        scale = 1 / np.sqrt(length * (rise - slope))
        for index in range(len(move)):
            moves[steps, index] = scale * length * move[index]
            bends[steps, index] = scale * (after[index] - gradient[index])
        model, gradient = trial, after
    return model, most


@kernel()
def _direction(gradient: Floats, inverse: Floats, moves: Floats, bends: Floats) -> Floats:
    """Nocedal's two loops."""
    way, parts = np.zeros(len(gradient)), np.empty(len(moves))
    _add(way, -1.0, gradient)
    for step in range(len(moves) - 1, -1, -1):
        parts[step] = moves[step] @ way
        _add(way, -parts[step], bends[step])
    way = inverse @ way
    for step in range(len(moves)):
        _add(way, parts[step] - bends[step] @ way, moves[step])
    return way


@kernel()
def _moved(model: _Model, move: Floats, shift: Floats, length: float) -> _Model:
    coefficients, logits = model.coefficients.copy(), model.logits.copy()
    _add(coefficients, length, move)
    _add(logits.reshape(-1), length, shift.reshape(-1))
    shares = np.empty(logits.shape)
    for sample in range(logits.shape[1]):
        excess = 0.0  # over what an exponential can hold
        for code in range(len(logits)):
            excess = max(excess, logits[code, sample] - 600)
        total = np.exp(-excess) if excess else 1.0
        for code in range(len(logits)):
            shares[code, sample] = np.exp(logits[code, sample] - excess)
            total += shares[code, sample]
        for code in range(len(logits)):
            shares[code, sample] /= total
    return _Model(model.design, model.members, model.ridge, coefficients, logits, shares)


@kernel()
def _gradient(model: _Model, weights: Floats) -> Floats:
    design, members, ridge, coefficients, _, shares = model
    errors = np.empty(shares.shape)
    for code in range(len(shares)):
        for sample in range(len(weights)):
            errors[code, sample] = weights[sample] * (shares[code, sample] - members[code, sample])
    gradient = (errors @ design.T).reshape(-1)
    for gene in range(len(design) - 1):
        total = 0.0
        for index in range(gene, len(gradient), len(design)):
            total += coefficients[index]
        for index in range(gene, len(gradient), len(design)):
            gradient[index] += ridge * (coefficients[index] - _centring(len(shares)) * total)
    return gradient


@kernel()
def _inverse_hessian(model: _Model, weights: Floats) -> Floats:
    design, shares = model.design, model.shares
    width, size = len(design), len(model.coefficients)
    scaled, weighted = np.empty((size, len(weights))), np.empty((size, len(weights)))
    for row in range(size):
        code, gene = divmod(row, width)
        for sample in range(len(weights)):
            scaled[row, sample] = shares[code, sample] * design[gene, sample]
            weighted[row, sample] = weights[sample] * scaled[row, sample]
    hessian, within = weighted @ scaled.T, weighted @ design.T
    for row in range(size):
        code, gene = divmod(row, width)
        for column in range(size):
            hessian[row, column] = -hessian[row, column]
        _add(hessian[row, code * width : (code + 1) * width], 1.0, within[row])
        if gene < width - 1:
            hessian[row, row] += model.ridge
            for column in range(gene, size, width):
                hessian[row, column] -= model.ridge * _centring(len(shares))
        # Repeated genes of large values would otherwise make it singular to rounding.
        hessian[row, row] += 1e-12 * within[row, gene] + 1e-100
    return np.ascontiguousarray(np.linalg.inv(hessian).T)


@kernel()
def _centring(n_others: int) -> float:
    """With three classes or more, scikit-learn's penalty is on coefficients less their mean."""
    return 1 / (n_others + 1) if n_others > 1 else 0.0


@kernel()
def _least_margin(logits: Floats, tested: Ints) -> float:
    least = np.inf
    for sample in tested:
        best, second = 0.0, -np.inf
        for logit in logits[:, sample]:
            best, second = max(best, logit), max(second, min(best, logit))
        least = min(least, best - second)
    return least


@kernel()
def _call(logits: Floats, tested: Ints, calls: Ints, probabilities: Floats) -> None:
    scores = np.zeros((len(logits) + 1, len(tested)))
    for code in range(len(logits)):
        for slot, sample in enumerate(tested):
            scores[code + 1, slot] = logits[code, sample]
    call_best(scores, _TIE, calls, np.empty(len(tested)), probabilities)


@kernel(fastmath={"reassoc", "nsz"})
def _largest(values: Floats) -> float:
    largest = 0.0
    for value in values.flat:
        largest = max(largest, abs(value))
    return largest


@kernel(fastmath={"contract"})
def _add(total: Floats, factor: float, values: Floats) -> None:
    for index in range(len(total)):
        total[index] += factor * values[index]
