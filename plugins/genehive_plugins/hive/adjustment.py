"""Takes out of each gene what the covariates and the cohorts explain within the classes.

What is left of a gene's class difference is what it adds to the covariates, and owes nothing to
one cohort's having more of a class.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from genehive.arrays import indicators, tiles
from genehive.contracts import Floats, Ints
from genehive.outcomes.sums import Sums
from genehive_plugins.hive.glance import constant_genes
from genehive_plugins.hive.moments import typical_variance

# In samples' worth. It settles columns that repeat each other, or never vary within a class.
_RIDGE = 1.0
_LIGHT_RIDGE = 1e-6
# Cohorts disagree on a gene once they differ by this many times what chance would give.
_BEYOND_CHANCE = 4
_STRIP_CELLS = 1 << 20


@dataclass(frozen=True)
class Adjustment:
    """A regression on the standardised covariates and the cohorts.

    Parameters
    ----------
    design
        Samples by terms, the covariates first. Each column has mean 0.
    middles, units
        What was subtracted from each covariate, and what it was then divided by.
    centres, covariance
        The standardised covariates' class means and within-class covariance.
    solver
        Terms by samples: it turns a gene's values into its slopes.
    """

    design: Floats
    middles: Floats
    units: Floats
    centres: Floats
    covariance: Floats
    solver: Floats

    @classmethod
    def of(cls, y: Ints, covariates: Floats | None, cohorts: Ints | None) -> Adjustment:
        given = np.empty((len(y), 0)) if covariates is None else covariates
        count, middles = given.shape[1], given.mean(axis=0)
        units = np.where(np.ptp(given, axis=0) > 0, given.std(axis=0), np.inf)
        members = np.empty((len(y), 0)) if cohorts is None else indicators(cohorts)
        design = np.hstack([(given - middles) / units, members - members.mean(axis=0)])
        classes = indicators(y)
        centres = classes.T @ design / classes.sum(axis=0)[:, None]
        within = design - centres[y]
        ridges = np.where(np.arange(design.shape[1]) < count, _RIDGE, _LIGHT_RIDGE)
        scatter = within.T @ within + np.diag(ridges)
        covariance = scatter[:count, :count] / max(1, len(y) - len(centres))
        solver = np.linalg.solve(scatter, within.T)
        return cls(design, middles, units, centres[:, :count], covariance, solver)

    def applied(self, X: Floats) -> tuple[Floats, Floats]:
        """Return the adjusted genes, and their slopes on the standardised covariates."""
        slopes = self.solver @ X
        if not len(slopes):
            return X, slopes
        slopes[:, constant_genes(X)] = 0  # Rounding must not make them vary.
        adjusted = np.empty(X.shape)
        for rows, genes in tiles(X):
            explained = self.design[rows] @ slopes[:, genes]
            np.subtract(X[rows, genes], explained, out=adjusted[rows, genes])
        return adjusted, slopes[: len(self.units)]

    def summed(self, X: Floats, y: Ints, rows: Ints) -> tuple[Sums, Floats, Floats]:
        """Return the adjusted genes' class sums, their values in ``rows``, and their slopes.

        A strip of genes is adjusted at a time, so that no second matrix is held.
        """
        sums, values, slopes = [], [], []
        width = max(1, _STRIP_CELLS // len(X))
        for left in range(0, max(1, X.shape[1]), width):
            adjusted, own_slopes = self.applied(X[:, left : left + width])
            sums.append(Sums.of(adjusted, y))
            values.append(adjusted[rows])
            slopes.append(own_slopes)
        return Sums.side_by_side(sums), np.hstack(values), np.hstack(slopes)

    def whitened(self) -> tuple[Floats, Floats]:
        """Return the covariates as independent columns of unit variance, and their class means."""
        whitening = np.linalg.inv(np.linalg.cholesky(self.covariance)).T
        return self.design[:, : len(self.units)] @ whitening, self.centres @ whitening


def on_one_scale(X: Floats, y: Ints, cohorts: Ints) -> tuple[Floats, Floats]:
    """Give each cohort's median gene the same variance, and say how far the cohorts agree.

    A gene's agreement is 1 unless its class differences vary between cohorts by more than chance
    would have them, and falls to 0 where they vary by as much as they amount to.
    """
    cohorts = np.unique(cohorts, return_inverse=True)[1]
    cells, strata = np.unique(np.column_stack([cohorts, y]), axis=0, return_inverse=True)
    sums = Sums.of(X, strata)
    means, variances = sums.by_class()
    by_cohort, by_class = indicators(cells[:, 0]), indicators(cells[:, 1])
    freedoms = (sums.sizes - 1) @ by_cohort
    scatters = (by_cohort.T * sums.sizes) @ variances
    typical = np.array([typical_variance(each) for each in scatters]) / freedoms.clip(1)
    typical[freedoms == 0] = typical_variance(typical[freedoms > 0])
    noise = (1 / typical) @ scatters / max(1, freedoms.sum())

    roots = np.sqrt(sums.sizes)[:, None]
    weighted = roots * means / np.sqrt(typical)[cells[:, :1]]
    of_cohorts, _ = _unexplained(weighted, roots * by_cohort)
    disagreement, freedom = _unexplained(weighted, roots * np.hstack([by_cohort, by_class]))
    excess = (disagreement - _BEYOND_CHANCE * freedom * noise).clip(0)
    shared = (of_cohorts - disagreement).clip(_LIGHT_RIDGE)
    return X * np.sqrt(np.median(typical) / typical)[cohorts, None], (1 - excess / shared).clip(0)


def _unexplained(values: Floats, design: Floats) -> tuple[Floats, int]:
    """Return each column's residual sum of squares, and its degrees of freedom."""
    residuals = values - design @ (np.linalg.pinv(design) @ values)
    return np.square(residuals).sum(axis=0), len(design) - int(np.linalg.matrix_rank(design))
