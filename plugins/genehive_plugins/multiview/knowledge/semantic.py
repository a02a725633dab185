"""Similarity in the Gene Ontology: equations 2 and 3 of the UMVMO-select paper.

Lin's measure, Shen's and term overlap have their standard definitions. The structural measure is
our reading: the depth of the deepest common ancestor, over the greatest depth in the namespace.
Terms of different namespaces score 0.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from genehive.compiled import kernel
from genehive.contracts import Ints
from genehive_plugins.multiview.distances import Block
from genehive_plugins.multiview.knowledge.ontology import Annotations
from genehive_plugins.multiview.knowledge.overlap import Compressed, Overlap, compressed

_BLOCK_TERMS = 64


def _squashed(values: Block) -> Block:
    """Map 0 to infinity onto 0 to 1."""
    return np.divide(np.arctan(values), np.float32(np.pi / 2))


class Measures(NamedTuple):
    lin: Block
    shen: Block
    depth: Block

    def combined(self) -> Block:
        """Equation 2."""
        return _squashed(self.lin + self.shen + self.depth)


class TermSimilarity:
    """Compares some terms of one namespace with each other."""

    def __init__(self, annotations: Annotations, terms: Ints) -> None:
        ontology, information = annotations.ontology, annotations.information
        # Ancestors are ranked so that, of those two terms share, the last is the most informative.
        ranked = np.lexsort((ontology.depths, information))
        ranked = ranked[information[ranked] > 0]
        paths = _path_lengths(annotations, terms)[:, ranked]
        self._above, self._below = compressed(paths), compressed(paths.T)
        self._own = information[terms].astype(np.float32)
        self._information = information[ranked].astype(np.float32)
        deepest = ontology.depths[ontology.roots == ontology.roots[terms[0]]].max()
        self._depths = (ontology.depths[ranked] / deepest).astype(np.float32)

    def __call__(self, start: int, stop: int) -> Measures:
        """Return the measures between these of the terms and all of them."""
        lin, lengths, depth = _common_ancestors(
            self._above, self._below, self._own, self._information, self._depths, start, stop
        )
        return Measures(lin, 1 - _squashed(lengths), depth)


def _path_lengths(annotations: Annotations, terms: Ints) -> sparse.csr_array:
    """From each term to each ancestor, the least sum of 1 / IC over a path, both ends included."""
    ontology, information = annotations.ontology, annotations.information.tolist()
    lengths: dict[int, dict[int, float]] = {}
    for term in np.unique(ontology.ancestors[terms].indices).tolist():
        onward = {term: 0.0}
        for parent in ontology.parents[term]:
            for ancestor, length in lengths[parent].items():
                if length < onward.get(ancestor, np.inf):
                    onward[ancestor] = length
        step = 1 / information[term] if information[term] else np.inf
        lengths[term] = {ancestor: length + step for ancestor, length in onward.items()}
    rows = [lengths[term] for term in terms.tolist()]
    values = [length for row in rows for length in row.values()]
    columns = [ancestor for row in rows for ancestor in row]
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((values, columns, starts), shape=(len(terms), len(ontology.ids)))


@kernel()
def _common_ancestors(
    above: Compressed,
    below: Compressed,
    own: Block,
    information: Block,
    depths: Block,
    start: int,
    stop: int,
) -> tuple[Block, Block, Block]:
    """Let each ancestor of a term, least informative first, claim all of its descendants."""
    above_starts, ancestors, lengths_up = above
    below_starts, descendants, lengths_down = below
    shape = (stop - start, len(own))
    lin, depth = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    lengths = np.full(shape, np.inf, np.float32)
    for term in range(start, stop):
        shared, length, deepest = lin[term - start], lengths[term - start], depth[term - start]
        for entry in range(above_starts[term], above_starts[term + 1]):
            ancestor = ancestors[entry]
            content, level = information[ancestor], depths[ancestor]
            climb = lengths_up[entry] - np.float32(1) / content
            for other in range(below_starts[ancestor], below_starts[ancestor + 1]):
                descendant = descendants[other]
                shared[descendant] = content + content
                length[descendant] = climb + lengths_down[other]
                deepest[descendant] = max(deepest[descendant], level)
        for other in range(len(own)):
            shared[other] /= max(own[term] + own[other], np.float32(1e-30))
    return lin, lengths, depth


class GeneSimilarity:
    """Equation 3, for blocks of the lower triangle.

    With W the genes' terms, scaled to sum to 1, and T the terms' similarities, the mean over term
    pairs is W T W'. T is never held whole.
    """

    def __init__(self, annotations: Annotations, genes: pd.Index) -> None:
        direct = annotations.direct[annotations.genes.get_indexer(genes)]
        weights = sparse.csr_array(direct / direct.sum(axis=1)[:, None])
        used = np.unique(direct.indices)
        roots = annotations.ontology.roots[used]
        namespaces = [used[roots == root] for root in np.unique(roots)]
        self._weights = weights[:, np.concatenate(namespaces)]
        self._to_terms = np.empty((len(genes), len(used)), np.float32)
        filled = 0
        for terms in namespaces:
            compare, within = TermSimilarity(annotations, terms), weights[:, terms]
            for start in range(0, len(terms), _BLOCK_TERMS):
                block = compare(start, min(start + _BLOCK_TERMS, len(terms))).combined()
                self._to_terms[:, filled : filled + len(block)] = within @ block.T
                filled += len(block)
        self._overlap = Overlap(annotations.below_roots(genes))

    def __call__(self, start: int, stop: int) -> Block:
        similarity, sizes = self._overlap(start, stop), self._overlap.totals
        similarity /= np.minimum(sizes[start:stop, None], sizes[:stop])
        similarity += (self._weights[:stop] @ self._to_terms[start:stop].T).T
        similarity /= 2
        return similarity
