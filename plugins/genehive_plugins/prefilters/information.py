"""Entropies of genes and of pairs of genes, on three levels, one gene against many at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from genehive.compiled import kernel
from genehive.contracts import Floats, Ints, Training
from genehive_plugins.prefilters.formulas import mutual_information, n_log_n
from genehive_plugins.prefilters.summary import Summary

ROUNDING = 1e-10
"""Entropies come from counts, so they often tie; this keeps rounding from deciding."""

_WORD = 64
_Bits = NDArray[np.uint64]


class Information:
    """Holds a gene's lows and highs as bits, so a joint count is an AND and a population count.

    Attributes
    ----------
    entropy, relevance
        Each gene's entropy, and its mutual information with the class, in bits.
    """

    def __init__(self, training: Training) -> None:
        n, n_genes = training.X.shape
        summary = Summary(training.X, np.zeros(n, np.int64) if training.y is None else training.y)
        self._bits = np.zeros((2, -(-n // _WORD), n_genes), np.uint64)
        _mark(np.ascontiguousarray(training.X), *summary.cuts, self._bits)
        self._bits = np.ascontiguousarray(self._bits.transpose(2, 0, 1))
        sizes = np.arange(n + 1.0)
        self._entropy_terms = (sizes * np.log2(n) - n_log_n(sizes)) / n
        counts, table = summary.levels
        self._totals = table.sum(axis=0).astype(np.int64)
        self.entropy = self._entropy(self._totals)
        self.relevance = mutual_information(counts, table)
        self._class_entropy = self._entropy(counts.astype(np.int64))

    def shared(self, gene: int, others: Ints) -> Floats:
        """Return the mutual information of a gene with each of the others."""
        joint = np.empty(len(others))
        _joint_entropies(self._bits, self._totals, self._entropy_terms, int(gene), others, joint)
        return self.entropy[gene] + self.entropy[others] - joint

    def dependence(self, gene: int, others: Ints) -> Floats:
        """Return I(X;Y) / H(X,Y), which is CEMFE's normalised cross-entropy for two genes."""
        shared = self.shared(gene, others)
        return _ratio(shared, self.entropy[gene] + self.entropy[others] - shared)

    def uncertainty(self, gene: int, others: Ints) -> Floats:
        """Return the symmetrical uncertainty, 2 I(X;Y) / (H(X) + H(Y))."""
        return _ratio(2 * self.shared(gene, others), self.entropy[gene] + self.entropy[others])

    def class_uncertainty(self) -> Floats:
        """Return each gene's symmetrical uncertainty with the class."""
        return _ratio(2 * self.relevance, self.entropy + self._class_entropy)

    def _entropy(self, counts: np.ndarray) -> Floats:
        return self._entropy_terms.take(counts).sum(axis=0)


def _ratio(shared: Floats, whole: Floats) -> Floats:
    return np.where(shared > ROUNDING, shared, 0.0) / np.maximum(whole, ROUNDING)


@kernel()
def _mark(X: Floats, lower: Floats, upper: Floats, bits: _Bits) -> None:
    for sample in range(len(X)):
        word, place = sample // _WORD, np.uint64(sample % _WORD)
        for gene in range(X.shape[1]):
            bits[0, word, gene] |= np.uint64(X[sample, gene] < lower[gene]) << place
            bits[1, word, gene] |= np.uint64(X[sample, gene] > upper[gene]) << place


@kernel()
def _joint_entropies(
    bits: _Bits, totals: Ints, terms: Floats, gene: int, others: Ints, joint: Floats
) -> None:
    """Count the corners of each three-by-three table; the levels' totals give the other cells."""
    for at, other in enumerate(others):
        low_low = low_high = high_low = high_high = 0
        for word in range(bits.shape[2]):
            low, high = bits[gene, 0, word], bits[gene, 1, word]
            low_low += _count(low & bits[other, 0, word])
            low_high += _count(low & bits[other, 1, word])
            high_low += _count(high & bits[other, 0, word])
            high_high += _count(high & bits[other, 1, word])
        middle_low = totals[0, other] - low_low - high_low
        middle_high = totals[2, other] - low_high - high_high
        joint[at] = (
            terms[low_low]
            + terms[totals[0, gene] - low_low - low_high]
            + terms[low_high]
            + terms[middle_low]
            + terms[totals[1, gene] - middle_low - middle_high]
            + terms[middle_high]
            + terms[high_low]
            + terms[totals[2, gene] - high_low - high_high]
            + terms[high_high]
        )


@kernel()
def _count(word: Any) -> int:
    """Count the set bits. The compiler knows this loop, and makes it one instruction."""
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count
