"""Cross-validates Gaussian naive Bayes on many gene subsets.

A gene's class variances, and each tested sample's squared distance from the class means, are
worked out once for all folds. They cannot be summed ahead, since scikit-learn smooths every
variance by a share of the subset's largest.
"""

from functools import partial

import numpy as np

from genehive.compiled import kernel
from genehive.contracts import Floats, Ints
from genehive.pipeline.folds import Folds
from genehive_plugins.classifiers.checked import (
    CheckedScorer,
    by_gene,
    call_best,
    class_counts,
    log_shares,
)
from genehive_plugins.classifiers.standard import NaiveBayes

_TABLE_BYTES = 2**27
_TOLERANCE = 1e-9
_FLAT = 1e-10
"""A variance below this share of the squared values is too close to rounding error."""


class NaiveBayesScorer(CheckedScorer):
    def __init__(self, X: Floats, y: Ints, folds: Folds, *, var_smoothing: float) -> None:
        super().__init__(NaiveBayes, X, y, folds, var_smoothing=var_smoothing)
        counts = class_counts(y, folds)
        log_priors = log_shares(counts)[:, self.fold_of]
        width = 2 * log_priors.size + len(self.truth)
        capacity = min(X.shape[1], max(1, _TABLE_BYTES // (8 * width)))
        # The log of a product stands for a sum of logs, over as many genes as cannot overflow.
        decades = max(abs(np.log10(var_smoothing)), np.log10(len(y) + var_smoothing))
        self.answer = partial(
            _answer,
            *by_gene(X),
            y.astype(np.int64),
            folds.tested.astype(np.int64),
            self.fold_of,
            np.array(folds.trains.T, np.float64, order="C"),
            counts,
            log_priors.ravel(),
            np.empty((capacity, width)),
            np.full(capacity, -1),
            float(var_smoothing),
            max(1, int(290 / decades)),
        )


@kernel(fastmath={"contract"})
def _answer(
    values: Floats,
    magnitudes: Floats,
    y: Ints,
    tested: Ints,
    fold_of: Ints,
    trains: Floats,
    counts: Floats,
    log_priors: Floats,
    tables: Floats,
    owners: Ints,
    smoothing: float,
    run: int,
    genes: Ints,
    starts: Ints,
    calls: Ints,
    probabilities: Floats,
) -> None:
    """Gene ``g`` keeps its table in row ``g % len(tables)``, until another gene needs that row."""
    n_slots, cells = len(tested), len(log_priors)
    largest, margins = np.empty(n_slots), np.empty(n_slots)
    unit, products, scores = np.empty(cells), np.empty(cells), np.empty(cells)

    def table_of(gene: int) -> Floats:
        row = gene % len(tables)
        if owners[row] != gene:
            _tabulate(values[gene], y, tested, fold_of, trains, counts, tables[row])
            owners[row] = gene
        return tables[row]

    for position in range(len(calls)):
        subset = genes[starts[position] : starts[position + 1]]
        magnitude = 0.0
        for slot in range(n_slots):
            largest[slot] = 0.0
        for gene in subset:
            overall = table_of(gene)[2 * cells :]
            magnitude = max(magnitude, magnitudes[gene])
            for slot in range(n_slots):
                largest[slot] = max(largest[slot], overall[slot])
        for first in range(0, cells, n_slots):
            class_unit = unit[first:]
            for slot in range(n_slots):
                class_unit[slot] = 1 / largest[slot]
        for cell in range(cells):
            scores[cell], products[cell] = log_priors[cell], 1.0
        for index in range(len(subset)):
            variances = table_of(subset[index])
            squares = variances[cells:]
            for cell in range(cells):
                variance = variances[cell] * unit[cell] + smoothing
                scores[cell] -= 0.5 * squares[cell] * unit[cell] / variance
                products[cell] *= variance
            if index % run == run - 1 or index == len(subset) - 1:
                _take_logs(products, scores)
        for slot in range(n_slots):
            if not largest[slot] > _FLAT * magnitude:
                for cell in range(slot, cells, n_slots):
                    scores[cell] = -np.inf
        by_class = scores.reshape(len(counts), n_slots)
        call_best(by_class, _TOLERANCE, calls[position], margins, probabilities)


@kernel()
def _take_logs(products: Floats, scores: Floats) -> None:
    """Move the products into the scores. The slots of one fold share theirs."""
    product, half_log = 1.0, 0.0
    for cell in range(len(scores)):
        if products[cell] != product:
            product = products[cell]
            half_log = 0.5 * np.log(product)
        scores[cell] -= half_log
        products[cell] = 1.0


@kernel()
def _tabulate(
    x: Floats, y: Ints, tested: Ints, fold_of: Ints, trains: Floats, counts: Floats, table: Floats
) -> None:
    """Fill one gene's table: by class and slot the variances, then the squared distances from
    the means; last, by slot, the variance over all the classes."""
    n_classes, n_folds = counts.shape
    means, scatter = np.zeros((n_classes, n_folds)), np.zeros((n_classes, n_folds))
    for sample in range(len(y)):
        code, value = y[sample], x[sample]
        for fold in range(n_folds):
            means[code, fold] += trains[sample, fold] * value
    for code in range(n_classes):
        for fold in range(n_folds):
            means[code, fold] /= max(counts[code, fold], 1.0)
    for sample in range(len(y)):
        code, value = y[sample], x[sample]
        for fold in range(n_folds):
            scatter[code, fold] += trains[sample, fold] * (value - means[code, fold]) ** 2
    cells = n_classes * len(tested)
    for slot in range(len(tested)):
        fold = fold_of[slot]
        count = total = overall = 0.0
        for code in range(n_classes):
            count += counts[code, fold]
            total += counts[code, fold] * means[code, fold]
        for code in range(n_classes):
            cell = code * len(tested) + slot
            table[cell] = scatter[code, fold] / max(counts[code, fold], 1.0)
            table[cells + cell] = (x[tested[slot]] - means[code, fold]) ** 2
            between = counts[code, fold] * (means[code, fold] - total / count) ** 2
            overall += scatter[code, fold] + between
        table[2 * cells + slot] = overall / count
