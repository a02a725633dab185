"""MFSAC's clustering, transcribed from the paper in plain NumPy: the oracle, and the baseline.

It shares no code with the product. A bootstrap is given in full, as ``rows`` with repeats.
"""

import numpy as np


class Filters:
    """The seven scores of one profile over the bootstrap's rows."""

    def __init__(self, y, rows):
        self.y = y[rows]
        self.classes = [self.y == c for c in np.unique(self.y)]
        self.sizes = np.bincount(self.y)
        self.n = len(rows)
        # ReliefF's neighbours are distinct samples, and never a copy of the target.
        distinct, first = np.unique(rows, return_index=True)
        self.pools = [first[y[distinct] == c] for c in range(len(self.sizes))]
        self.itself = [rows[:, None] == rows[pool] for pool in self.pools]

    def by_name(self):
        return {
            "f-test": self.fisher,
            "t-test": self.t,
            "chi2": self.chi2,
            "mutual-info": self.information,
            "pearson": self.pearson,
            "snr": self.snr,
            "relieff": self.relieff,
        }

    def _gaps_and_within(self, x):
        means = np.bincount(self.y, x) / self.sizes
        residuals = x - means[self.y]
        return means - x.mean(), residuals @ residuals / (self.n - len(means))

    def fisher(self, x):
        gaps, variance = self._gaps_and_within(x)
        return self.sizes @ gaps**2 / (len(gaps) - 1) / variance

    def t(self, x):
        gaps, variance = self._gaps_and_within(x)
        return np.max(abs(gaps) / np.sqrt(variance * (1 / self.sizes + 1 / self.n)))

    def _contrasts(self):
        return self.classes[:1] if len(self.classes) == 2 else self.classes

    def pearson(self, x):
        return max(abs(np.corrcoef(x, member)[0, 1]) for member in self._contrasts())

    def snr(self, x):
        sides = [(x[member], x[~member]) for member in self._contrasts()]
        ratios = [abs(a.mean() - b.mean()) / (a.std(ddof=1) + b.std(ddof=1)) for a, b in sides]
        return ratios[0] if len(ratios) == 1 else self.sizes @ ratios / self.n

    def _observed_and_expected(self, x):
        mean, cut = x.mean(), x.std() / 2
        level = 1 + (x > mean + cut) - (x < mean - cut)
        table = np.bincount(3 * self.y + level, minlength=3 * len(self.sizes)).reshape(-1, 3)
        return table, np.outer(self.sizes, table.sum(axis=0)) / self.n

    def chi2(self, x):
        table, expected = self._observed_and_expected(x)
        used = expected > 0
        return np.sum((table - expected)[used] ** 2 / expected[used])

    def information(self, x):
        table, expected = self._observed_and_expected(x)
        used = table > 0
        return table[used] @ np.log2(table[used] / expected[used]) / self.n

    def relieff(self, x, k=3):
        total = 0.0
        for c, pool in enumerate(self.pools):
            gaps = abs(x[:, None] - x[pool])
            gaps[self.itself[c]] = np.inf
            nearest = np.sort(gaps, axis=1)[:, :k]
            real = nearest < np.inf
            mean = nearest.sum(axis=1, where=real) / np.maximum(real.sum(axis=1), 1)
            total += mean @ np.where(
                self.classes[c], -1, self.sizes[c] / (self.n - self.sizes[self.y])
            )
        return total / self.n / np.ptp(x)


def exceeds(score, other):
    return score > other + 1e-9 * (1 + abs(other))


# Subtracting a repeated probe leaves a flat profile, whose score of NaN exceeds nothing.
@np.errstate(invalid="ignore")
def cluster(X, score):
    """Return each cluster's score and its members, as (column, sign). Columns come best first."""
    profiles = np.ascontiguousarray(X.T)
    left, clusters = list(range(len(profiles))), []
    while left:
        seed = left.pop(0)
        members, representative = [(seed, 1)], profiles[seed]
        best = score(representative)
        for gene in list(left):
            plus, minus = representative + profiles[gene], representative - profiles[gene]
            with_plus, with_minus = score(plus), score(minus)
            if exceeds(with_minus, with_plus):
                sign, merged, value = -1, minus, with_minus
            else:
                sign, merged, value = 1, plus, with_plus
            if exceeds(value, best):
                representative, best = merged, value
                members.append((gene, sign))
                left.remove(gene)
        clusters.append((best, members))
    return clusters


def members_of(clusters):
    """Put the product's clusters in the form that ``cluster`` returns them."""
    return [
        [(int(gene), int(clusters.sign[gene])) for gene in np.flatnonzero(clusters.cluster == each)]
        for each in range(len(clusters.scores))
    ]
