"""Filters that weigh a gene against those already kept. None builds a genes-by-genes matrix.

CEMFE's redundancy filter (Genes 9:258), FCBF (Yu and Liu 2003), mRMR (Ding and Peng 2005) and
CFS (Hall 1999). Entropies are taken on three levels, cut at half a standard deviation from the
mean; the FCBF and CFS papers cut by Fayyad and Irani's rule instead.
"""

from collections.abc import Callable

import numpy as np

from genehive.contracts import Bools, Floats, Ints, Training
from genehive.pipeline.prefiltering import best_first, top_genes
from genehive_plugins.prefilters.formulas import settled
from genehive_plugins.prefilters.information import ROUNDING, Information
from genehive_plugins.prefilters.univariate import f_test

# Keeps mRMR's quotient finite. mrmr_selection has the same floor.
_LEAST_CORRELATION = 0.001


def cross_entropy(training: Training, *, threshold: float) -> Ints:
    """Keep the genes in their order, but for those that depend on one kept before."""
    information = Information(training)
    return _thin(
        np.arange(training.X.shape[1]),
        lambda gene, later: information.dependence(gene, later) > threshold + ROUNDING,
    )


def fcbf(training: Training, *, threshold: float) -> Ints:
    """Drop each gene that tells as much about a better gene as about the class."""
    information = Information(training)
    relevance = settled(information.class_uncertainty())
    return _thin(
        best_first(relevance)[: max(1, np.count_nonzero(relevance > threshold))],
        lambda gene, later: information.uncertainty(gene, later) >= relevance[later] - ROUNDING,
    )


def _thin(genes: Ints, redundant: Callable[[int, Ints], Bools]) -> Ints:
    kept = []
    while len(genes):
        kept.append(genes[0])
        genes = genes[1:][~redundant(genes[0], genes[1:])]
    return np.array(kept)


def mrmr(training: Training, *, count: int, scheme: str) -> Ints:
    """Add, one at a time, the gene with the best relevance for its mean redundancy."""
    n_genes = training.X.shape[1]
    relevance, redundancy = (_by_information if scheme == "mid" else _by_correlation)(training)
    combine = np.subtract if scheme == "mid" else np.divide
    chosen, total = [int(settled(relevance).argmax())], np.zeros(n_genes)
    # A constant gene repeats nothing, so the difference would prefer it to real ones.
    constant = np.ptp(training.X, axis=0) == 0
    while len(chosen) < min(max(count, training.max_genes or 0), n_genes - constant.sum()):
        total += redundancy(chosen[-1])
        merit = settled(combine(relevance, total / len(chosen)))
        merit[chosen] = merit[constant] = -np.inf
        chosen.append(int(merit.argmax()))
    return np.array(chosen)


def _by_information(training: Training) -> tuple[Floats, Callable[[int], Floats]]:
    information, every = Information(training), np.arange(training.X.shape[1])
    return information.relevance, lambda gene: information.shared(gene, every)


def _by_correlation(training: Training) -> tuple[Floats, Callable[[int], Floats]]:
    centred = training.X - training.X.mean(axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->j", centred, centred))
    centred /= np.where(lengths, lengths, np.inf)
    return f_test(training), lambda gene: abs(centred[:, gene] @ centred).clip(_LEAST_CORRELATION)


def cfs(training: Training, *, patience: int) -> Ints:
    """Search best first for the subset of highest merit, and list it in the order that it grew.

    The merit of k genes is the sum of their uncertainties with the class, over the root of k
    plus twice the sum of those between them.
    """
    information, every = Information(training), np.arange(training.X.shape[1])
    relevance = information.class_uncertainty()
    # Each entry is a merit, the genes, the sum of the uncertainties between them, and the sum of
    # every gene's with all of them but the last.
    waiting: list[tuple[float, list[int], float, Floats]] = [(0.0, [], 0.0, np.zeros(len(every)))]
    # A subset is known by the sum of its genes' tags; sets would take the cube of its size in all.
    tags = np.random.default_rng(0).integers(2**63, size=len(every)).tolist()
    seen: set[int] = set()
    best_merit, best, stale = -np.inf, [0], 0
    while waiting and stale < patience:
        _, genes, between, with_genes = waiting.pop(0)
        if genes:
            with_genes = with_genes + information.uncertainty(genes[-1], every)
        grown = between + with_genes
        merits = settled((relevance[genes].sum() + relevance) / np.sqrt(len(genes) + 1 + 2 * grown))
        stale += 1
        held, tag = set(genes), sum(tags[gene] for gene in genes)
        leaders = top_genes(merits, len(genes) + patience).tolist()
        new = [gene for gene in leaders if gene not in held and tag + tags[gene] not in seen]
        seen.update(tag + tags[gene] for gene in new)
        for gene in new[:patience]:
            waiting.append((merits[gene], [*genes, gene], grown[gene], with_genes))
            if merits[gene] > best_merit + ROUNDING:
                best_merit, best, stale = merits[gene], [*genes, gene], 0
        waiting = sorted(waiting, key=lambda entry: -entry[0])[:patience]
    return np.array(best)
