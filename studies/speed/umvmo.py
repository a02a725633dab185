"""UMVMO-select at the paper's size: building view 2, single moves, and a whole schedule.

Times are CPU time on one thread. The table of GO similarity needs goatools.
"""

import gzip
import itertools
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from studies.common import Study, cpu_seconds
from studies.papers.umvmo_knowledge import build_knowledge, knowledge_files, ready_to_fit

from genehive.models.steps import apply_steps
from genehive.pipeline.composing import compose
from genehive.pipeline.fitting import fit, one_thread
from genehive_plugins.multiview.clustering import Clusterings, medoids_of, nearest_centres
from genehive_plugins.multiview.distances import FARTHEST, from_similarities
from genehive_plugins.multiview.knowledge import ontology
from genehive_plugins.multiview.knowledge.identifiers import Aliases
from genehive_plugins.multiview.knowledge.semantic import GeneSimilarity
from genehive_plugins.multiview.search import build_views

NAME = "biolab_prostata"


def alone(work, *arguments):
    """Run in a new process, so that the peak memory is the work's own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measured, work, *arguments).result()


def measured(work, *arguments):
    started = time.process_time()
    with one_thread():
        row = work(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return row | {"CPU s": time.process_time() - started, "peak GB": peak}


def building(study, work):
    knowledge = build_knowledge(study, work, NAME)
    return {"work": f"view 2 from the files, {len(knowledge.genes):,} genes"}


def selecting(study, folder):
    method = compose("umvmo", options={"search.runs": 1, "search.moves": study.size(100, 1)})
    fitted = fit(*ready_to_fit(method, study.load(NAME), folder))
    return {"work": f"a fit of one run, {fitted.details['umvmo']['genes']['clustered']:,} probes"}


def go_rates(files, work, genes):
    """goatools computes Lin's measure alone, and is given each term pair's answer only once."""
    from goatools import semantic
    from goatools.obo_parser import GODag

    obo, gaf = files["go"], files["gaf"]
    rows = ontology.read_annotation_rows(gaf, 9606)
    aliases = Aliases(zip(rows.gene, rows.symbol, strict=True))
    annotations = ontology.annotate(ontology.read_ontology(obo), rows, aliases)
    genes = pd.Index(genes).intersection(annotations.genes)
    ours = cpu_seconds(lambda: from_similarities(GeneSimilarity(annotations, genes), len(genes)))

    plain = Path(work, "go.obo")
    plain.write_bytes(gzip.decompress(obo.read_bytes()).replace(b"relationship: part_of", b"is_a:"))
    dag = GODag(str(plain), prt=None)
    terms_of = rows[rows.evidence != "ND"].astype(str).groupby("symbol").term.agg(set).to_dict()
    counts = semantic.TermCounts(dag, terms_of)
    sampled = np.random.default_rng(0).choice(genes, (60, 2))
    pairs = {pair for a, b in sampled for pair in itertools.product(terms_of[a], terms_of[b])}
    pairs = [(a, b) for a, b in pairs if dag[a].namespace == dag[b].namespace]
    theirs = cpu_seconds(lambda: [semantic.lin_sim(a, b, dag, counts) for a, b in pairs])

    used = np.unique(annotations.direct[annotations.genes.get_indexer(genes)].indices)
    sizes = np.unique(annotations.ontology.roots[used], return_counts=True)[1]
    done = {
        "term pairs": ((sizes * (sizes + 1) // 2).sum(), len(pairs)),
        "gene pairs": (len(genes) * (len(genes) - 1) // 2, len(sampled)),
    }
    return [
        {
            "unit": unit,
            "ours": f"{many:,} in {ours:.1f} s",
            "ours, a second": many / ours,
            "goatools, a second": few / theirs,
            "ratio": many / ours / (few / theirs),
        }
        for unit, (many, few) in done.items()
    ]


def numpy_move(matrices, mean, relevance, centres):
    """Score the centres after a move. Like ours, it leaves genes outside the cores unassigned."""
    clusters, labels = centres.shape[1], []
    for matrix, own in zip(matrices, centres, strict=True):
        labels.append(matrix[own].argmin(axis=0))
        labels[-1][own] = np.arange(clusters)
    table = np.bincount(labels[0] * clusters + labels[1], minlength=clusters**2)
    table = table.reshape(clusters, clusters)
    apart = (table.sum(0) ** 2).sum() + (table.sum(1) ** 2).sum() - 2 * (table**2).sum()
    partners = np.empty(clusters, int)
    for cluster in range(clusters):
        partners[cluster] = table[cluster].argmax()
        table[:, partners[cluster]] = -1
    agreed = np.flatnonzero(partners[labels[0]] == labels[1])
    homes, medoids = labels[0][agreed], centres[0].copy()
    for cluster in np.unique(homes):
        core = agreed[homes == cluster]
        medoids[cluster] = core[mean[np.ix_(core, core)].sum(axis=1, dtype=np.uint32).argmin()]
    distance = matrices[0][np.ix_(medoids, medoids)].sum() / FARTHEST / (clusters * (clusters - 1))
    return [relevance[medoids].mean(), distance, (len(mean) ** 2 - apart + 1) / (apart + 1)]


def move_times(study, folder):
    _, training = ready_to_fit(compose("umvmo"), study.load(NAME), folder)
    steps = fit(compose("f-test", preprocess="log,sample-zscore"), training).steps
    X = apply_steps(steps, training.X)
    columns, named = build_views(replace(training, X=X), ["correlation", "intdis"])
    views, rng = [named["correlation"], named["intdis"]], np.random.default_rng(0)
    space = Clusterings(views, views[0], rng.random(len(columns)), np.empty((len(columns), 0)), 999)
    matrices = [view.matrix[view.rows].take(view.rows, axis=1) for view in views]
    return [
        _time_moves(space, matrices, clusters, rng) for clusters in study.size((5, 40, 100), (5,))
    ]


def _time_moves(space, matrices, clusters, rng):
    """Walk from five starts, with the three moves in turn, so that K stays put."""

    def start(view):
        drawn = rng.choice(space.n_genes, clusters, replace=False)
        return medoids_of(view, nearest_centres(view, drawn), range(clusters))

    starts = [space.solution(np.array([start(view) for view in space.views])) for _ in range(5)]
    draws = rng.random((len(starts), 60, 2)).tolist()

    def ours():
        for solution, steps in zip(starts, draws, strict=True):
            for move, draw in zip(
                [space.update, space.insert, space.delete] * 20, steps, strict=True
            ):
                solution = move(solution, draw)
                yield solution.centres, list(space.objectives(solution).values())

    visited, values = zip(*ours(), strict=True)

    def plain():
        return [numpy_move(matrices, space.mean, space.relevance, each) for each in visited]

    np.testing.assert_allclose(plain(), values)
    fast = cpu_seconds(lambda: list(ours())) / len(visited)
    slow = cpu_seconds(plain, warm_up=False) / len(visited)
    return {"K": clusters, "ours, ms": fast * 1e3, "NumPy, ms": slow * 1e3, "ratio": slow / fast}


def main():
    study = Study(__doc__, knowledge=None)
    step = study.size(alone, measured)
    with tempfile.TemporaryDirectory() as work, one_thread():
        wholes = [step(building, study, work)]
        knowledge = build_knowledge(study, work, NAME)
        wholes.append(step(selecting, study, knowledge.folder))
        study.show("Whole steps, each once in a new process", wholes)
        moves = move_times(study, knowledge.folder)
        study.show("One move with its objectives; answers agree", moves)
        if study.knowledge and find_spec("goatools"):
            files = knowledge_files(study, work)
            study.show("GO similarity", go_rates(files, work, knowledge.genes))


if __name__ == "__main__":
    main()
