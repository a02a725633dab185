"""Finds replicates that few genes and much noise keep from standing out one by one.

The cohort as a whole still shows them: a sample's nearest shares its outcome, those further down do
not, and within outcomes more pairs are very alike than between them. Which samples belong together
is then known only roughly, so the sets are drawn wide.
"""

import numpy as np

from genehive.arrays import gene_means
from genehive.contracts import Floats, Ints
from genehive.inspection.neighbours import MOST_DAMPED, damped, profiles

_FEWEST_SAMPLES = 24
# In standard errors of a correlation: nearest neighbours beyond this would have stood out.
_HIDDEN = 6.0
# Agreement in outcome beyond chance: of the nearest at least, and of those at these ranks at most.
_NEAR, _FAR, _FAR_RANKS = 0.45, 0.15, slice(5, 15)
# In standard deviations of all the pairs' correlations: very alike, and alike enough for a set.
_VERY_ALIKE, _IN_A_SET = 2.0, 0.4
# What very alike pairs within outcomes exceed that by: for each sample, and in standard errors.
_LEAST_EXCESS, _LEAST_Z = 0.12, 1.5


def faint_sets(rows: Floats, logs: Floats, outcomes: Ints) -> Ints | None:
    """Return a code for each sample's set, if there are such. ``rows`` are their ``profiles``."""
    count, same = len(rows), outcomes[:, None] == outcomes
    others = ~np.eye(count, dtype=np.bool_) if count <= MOST_DAMPED else None
    if others is None or count < _FEWEST_SAMPLES or not 0 < (chance := same[others].mean()) < 1:
        return None
    plain, sharp = (np.where(others, each @ each.T, -np.inf) for each in (rows, damped(rows)))
    near, far = (
        (np.take_along_axis(same, np.argsort(-alike)[:, ranks], 1).mean() - chance) / (1 - chance)
        for alike, ranks in ((sharp, slice(1)), (plain, _FAR_RANKS))
    )
    hidden = np.median(plain.max(axis=1)) < _HIDDEN / np.sqrt(rows.shape[1])
    if not (hidden and near > _NEAR and far < _FAR):
        return None

    # A real difference between outcomes would make their pairs alike too.
    means = np.array([gene_means(logs[outcomes == each]) for each in range(outcomes.max() + 1)])
    within = damped(profiles(logs - means[outcomes]))
    alike = within @ within.T
    alike = (alike - alike[others].mean()) / alike[others].std()
    tail = (alike[others] - _VERY_ALIKE).clip(0, _VERY_ALIKE)
    excess = tail @ (same[others] - chance)
    error = np.sqrt(2 * chance * (1 - chance) * tail @ tail)
    if excess < max(_LEAST_EXCESS * count, _LEAST_Z * error):
        return None
    from scipy.cluster.hierarchy import fcluster, linkage  # Few cohorts need wait for this.

    top = alike.max()
    distances = np.where(same, top - alike, count * top)[np.triu_indices(count, 1)]
    return fcluster(linkage(distances, "average"), top - _IN_A_SET, "distance").astype(np.int64)
