"""Entropies of genes and of pairs of genes, on three levels, one gene against many at a time."""

import numpy as np

from genehive.contracts import Floats, Ints, Training
from genehive_plugins.prefilters.formulas import mutual_information, n_log_n
from genehive_plugins.prefilters.summary import Summary

ROUNDING = 1e-10
"""Entropies come from counts, so they often tie; this keeps rounding from deciding."""

_WORD = 64


class Information:
    """Holds each gene's levels as bits, so a joint count is an AND and a population count.

    Attributes
    ----------
    entropy, relevance
        Each gene's entropy, and its mutual information with the class, in bits.
    """

    def __init__(self, training: Training) -> None:
        n, n_genes = training.X.shape
        summary = Summary(training.X, np.zeros(n, np.int64) if training.y is None else training.y)
        low, high = np.less(training.X, summary.cuts[0]), np.greater(training.X, summary.cuts[1])
        flags = np.zeros((3, n_genes, -(-n // _WORD) * _WORD), bool)
        for level, mask in enumerate((low, ~(low | high), high)):
            flags[level, :, :n] = mask.T
        words = np.packbits(flags).view(np.uint64).reshape(3, n_genes, -1)
        self._bits = np.ascontiguousarray(words.transpose(2, 0, 1))
        sizes = np.arange(n + 1.0)
        self._entropy_terms = (sizes * np.log2(n) - n_log_n(sizes)) / n
        counts, table = summary.levels
        self.entropy = self._entropy(table.sum(axis=0).astype(np.int64))
        self.relevance = mutual_information(counts, table)
        self._class_entropy = self._entropy(counts.astype(np.int64))

    def shared(self, gene: int, others: Ints) -> Floats:
        """Return the mutual information of a gene with each of the others."""
        cells = np.zeros((3, 3, len(others)), np.int32)
        for word in self._bits:
            cells += np.bitwise_count(word[:, gene, None, None] & word.take(others, axis=1))
        return self.entropy[gene] + self.entropy[others] - self._entropy(cells.reshape(9, -1))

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
