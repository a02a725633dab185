"""How far the folds agree on a panel."""

from collections.abc import Sequence

import numpy as np

from genehive.arrays import Floats, Ints


def nogueira_stability(panels: Sequence[Ints], n_genes: int) -> float | None:
    """The index of Nogueira, Sechidis and Brown (2018): 1 if all agree, about 0 by chance."""
    shares = fold_frequencies(panels, n_genes)
    mean_share = shares.mean()
    if len(panels) < 2 or mean_share >= 1:
        return None
    variance = np.mean(shares * (1 - shares)) * len(panels) / (len(panels) - 1)
    return float(1 - variance / (mean_share * (1 - mean_share)))


def fold_frequencies(panels: Sequence[Ints], n_genes: int) -> Floats:
    """The share of the panels that hold each gene."""
    return np.bincount(np.concatenate(panels), minlength=n_genes) / len(panels)
