"""What a file's blank cells mean: that nothing was detected, or that nothing was measured."""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from genehive.contracts import Bools, Floats, Ints
from genehive.dataset import Dataset
from genehive.errors import counted, listing
from genehive.inspection.findings import Finding
from genehive.values import Values, technical

# How often a blank's gene has to be fainter than a value's, and how sure that has to be.
_FAINTER, _LEAST_Z = 0.7, 2.5
_FALSE_FINDINGS = 0.01


def blanks_are_undetected(some: Floats, values: Values) -> bool:
    """Whether the gaps gather in the faint genes. No outcome is consulted."""
    blanks = np.isnan(some).sum(axis=0)
    seen = blanks < len(some)
    if values.kind == "discrete" or seen.sum() < 2 or not np.ptp(blanks := blanks[seen]):
        return False
    means = technical.gene_means(technical.as_logs(some[:, seen], values))
    order = np.argsort(means)
    blanks, known = blanks[order], len(some) - blanks[order]
    fainter = blanks @ (known.sum() - np.cumsum(known) + known / 2) / (blanks.sum() * known.sum())
    z = -np.corrcoef(blanks, np.arange(len(blanks)))[0, 1] * np.sqrt(len(blanks))
    return bool(fainter > _FAINTER and z > _LEAST_Z)


def gap_findings(
    dataset: Dataset, gaps: Bools, columns: Ints, populations: Ints
) -> Iterator[Finding]:
    """Look for genes that are blank in some classes more than others. ``gaps`` has ``columns``."""
    members = populations == np.arange(populations.max() + 1)[:, None]
    if len(members) < 2 or not len(columns):
        return
    sizes = members.sum(axis=1, keepdims=True)
    counts = np.array([gaps[rows].sum(axis=0) for rows in members])
    rates = counts.sum(axis=0) / sizes.sum()
    squares = ((counts - sizes * rates) ** 2 / sizes).sum(axis=0) / (rates * (1 - rates)).clip(1e-9)
    # Wilson and Hilferty's approximation to chi-square, corrected for the number of genes.
    freedom = len(members) - 1
    z = -NormalDist().inv_cdf(_FALSE_FINDINGS / len(columns))
    limit = freedom * (1 - 2 / (9 * freedom) + z * np.sqrt(2 / (9 * freedom))) ** 3
    if found := dataset.X.columns[columns[squares > limit]].tolist():
        yield Finding(
            "gaps-confounded",
            f"The gaps follow the class in {counted(len(found), 'gene')} ({listing(found, 3)}), "
            "and count as not measured. If they mean not detected, say so with --gaps undetected.",
            genes=tuple(found),
        )
