"""Equations 1 to 8, against the example in conftest.py worked out by hand."""

import gzip
from math import atan, log, log10, pi

import numpy as np
import pandas as pd
import pytest

from genehive.contracts import Training
from genehive_plugins.multiview.distances import FARTHEST, correlation, mean_of
from genehive_plugins.multiview.knowledge.build import build
from genehive_plugins.multiview.knowledge.identifiers import Aliases
from genehive_plugins.multiview.knowledge.ontology import (
    annotate,
    read_annotation_rows,
    read_ontology,
)
from genehive_plugins.multiview.knowledge.semantic import TermSimilarity
from genehive_plugins.multiview.knowledge.sequences import align

# Four genes have a process: A holds g1, g2 and g3; B g2 and g4; C g1 and g3. Three have a function.
IC = {"A": log(4 / 3), "B": log(2), "C": log(2), "D": log(4), "E": log(4), "N": log(3 / 2)}


def shen(path):
    return 1 - atan(sum(1 / IC[term] for term in path)) / (pi / 2)


def multi_sim(*measures):
    return atan(sum(measures)) / (pi / 2)


# Lin, Shen and depth. The deepest process, E, is 3 steps down, and the deepest function 1.
TERMS = {
    "ED": (2 * IC["A"] / (IC["E"] + IC["D"]), shen("ECAD"), 1 / 3),
    "EC": (2 * IC["C"] / (IC["E"] + IC["C"]), shen("EC"), 2 / 3),
    "DB": (2 * IC["B"] / (IC["D"] + IC["B"]), shen("DB"), 1 / 3),
    "DD": (1, shen("D"), 2 / 3),
    "EB": (0, 0, 0),
    "NN": (1, shen("N"), 1),
}
# g1 has E and N, so E, C, A and N; g2 has D and N, so D, A, B and N; g3 has C and A; g4 B and O.
GO = {
    (0, 1): ((multi_sim(*TERMS["ED"]) + multi_sim(*TERMS["NN"])) / 4 + 2 / 4) / 2,
    (0, 2): (multi_sim(*TERMS["EC"]) / 2 + 2 / 2) / 2,
    (1, 3): (multi_sim(*TERMS["DB"]) / 4 + 1 / 2) / 2,
    (0, 3): 0,
}
# g1 and g2 share g3 and g9; g1 alone has g2, and g2 alone has g1 and g8. g4 has no neighbours.
PPI = {
    (0, 1): (400 + 200) / (900 + (600 + 700) + 900 + 150),
    (0, 2): 600 / (400 + 700 + 900 + 400),
    (1, 3): 0,
    (0, 3): 0,
}
# Mean bits are 1000, 100 (in one direction only) and 10. g4 was not searched.
SEQUENCE = {(0, 1): 1, (0, 2): (log10(100) - log10(10)) / (log10(1000) - log10(10)), (1, 2): 0}


def assert_similarities(files, sources, expected, folder):
    matrix = build({name: files[name] for name in sources}, folder / "out").matrix
    assert (matrix == matrix.T).all()
    assert not matrix.diagonal().any()
    for pair, similarity in expected.items():
        assert 1 - matrix[pair] / FARTHEST == pytest.approx(similarity, abs=1e-5)


@pytest.mark.parametrize("pair", TERMS)
def test_term_measures(tiny, pair):
    ontology = read_ontology(tiny["go"])
    annotations = annotate(ontology, read_annotation_rows(tiny["gaf"], 9606), Aliases())
    terms = np.array([ontology.positions[f"GO:{term}"] for term in pair])
    measures = TermSimilarity(annotations, terms)(0, 2)
    assert [each[0, 1] for each in measures] == pytest.approx(TERMS[pair], abs=1e-6)
    assert measures.combined()[1, 0] == pytest.approx(multi_sim(*TERMS[pair]), abs=1e-6)


def test_go_similarity(tiny, tmp_path):
    assert_similarities(tiny, ["go", "gaf"], GO, tmp_path)


def test_interaction_similarity(tiny, tmp_path):
    pairs = {pair: PPI[pair] for pair in [(0, 1), (0, 2)]}
    assert_similarities(tiny, ["interactions", "protein_info"], pairs, tmp_path)


def test_sequence_similarity(tiny, tmp_path):
    assert_similarities(tiny, ["fasta", "hits"], SEQUENCE, tmp_path)


def test_intdis_averages_the_sources_and_does_without_a_missing_sequence(tiny, tmp_path):
    expected = {pair: (GO[pair] + PPI[pair] + SEQUENCE[pair]) / 3 for pair in [(0, 1), (0, 2)]}
    expected[1, 3] = (GO[1, 3] + PPI[1, 3]) / 2
    assert_similarities(tiny, tiny, expected, tmp_path)


def test_two_sources_are_averaged(tiny, tmp_path):
    expected = {pair: (GO[pair] + PPI[pair]) / 2 for pair in GO}
    assert_similarities(tiny, ["go", "gaf", "interactions", "protein_info"], expected, tmp_path)


def test_without_self_hits_the_fasta_says_who_has_a_sequence(tiny, tmp_path):
    tiny["hits"].write_text("".join(tiny["hits"].read_text().splitlines(keepends=True)[3:]))
    assert_similarities(tiny, tiny, {(1, 3): (GO[1, 3] + PPI[1, 3] + 0) / 3}, tmp_path)


def test_alignment_gives_blast_bits_and_is_cached(tmp_path):
    sequences = {"a": "W" * 15 + "C" * 15, "b": "W" * 15 + "PP" + "C" * 15 + "U", "c": "GASTGAST"}
    # In BLOSUM62 W scores 11 and C 9, and a gap of two costs 11 + 2.
    bits = (0.267 * (15 * 11 + 15 * 9 - 13) - log(0.041)) / log(2)
    progress = []
    hits = align(sequences, tmp_path, 2, progress.append)
    assert hits[hits.a.to_numpy() != hits.b.to_numpy()].values.tolist() == [
        ["b", "a", pytest.approx(bits)]
    ]
    assert progress[-1] == 1
    (cached,) = tmp_path.rglob("output.pkl")
    written = cached.stat().st_mtime_ns
    pd.testing.assert_frame_equal(align(sequences, tmp_path, 1, progress.append), hits)
    assert cached.stat().st_mtime_ns == written


def test_correlation_distance_and_the_mean_of_views():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12, 300))
    view = correlation(Training(X))
    np.testing.assert_allclose(view.matrix / FARTHEST, 1 - abs(np.corrcoef(X.T)), atol=1e-5)
    other = view.take(rng.integers(300, size=300))
    expected = (view.matrix.astype(int) + view.matrix[np.ix_(other.rows, other.rows)]) // 2
    assert (mean_of([view, other]) == expected).all()


def test_lin_agrees_with_goatools_on_the_real_ontology(shared_data, tmp_path):
    semantic = pytest.importorskip("goatools.semantic")
    from goatools.obo_parser import GODag

    obo = shared_data / "knowledge" / "go-basic.obo.gz"
    rows = read_annotation_rows(shared_data / "knowledge" / "human.gaf.gz", 9606)[:20_000]
    ontology = read_ontology(obo)
    annotations = annotate(ontology, rows, Aliases())
    # goatools looks for common ancestors along is_a only.
    text = gzip.decompress(obo.read_bytes()).replace(b"relationship: part_of", b"is_a:")
    (tmp_path / "go.obo").write_bytes(text)
    dag = GODag(str(tmp_path / "go.obo"), prt=None)
    informative = rows[rows.evidence != "ND"].astype(str)
    counts = semantic.TermCounts(dag, informative.groupby("gene").term.agg(set).to_dict())

    used, same_ancestor = np.unique(annotations.direct.indices), 0
    for root in np.unique(ontology.roots[used]):
        terms = np.random.default_rng(0).choice(used[ontology.roots[used] == root], 40)
        ours = TermSimilarity(annotations, terms)(0, 40).lin
        for (i, j), value in np.ndenumerate(ours):
            a, b = pair = [ontology.ids[terms[i]], ontology.ids[terms[j]]]
            common = semantic.common_parent_go_ids(pair, dag)
            ic = {term: semantic.get_info_content(term, counts) for term in {*common, a, b}}
            most = max(ic[term] for term in common)
            assert value == pytest.approx(2 * most / (ic[a] + ic[b]), abs=1e-5)
            # Its lin_sim takes the deepest ancestor, which is not always the most informative.
            if ic[semantic.deepest_common_ancestor(pair, dag)] == most:
                same_ancestor += 1
                assert value == pytest.approx(semantic.lin_sim(a, b, dag, counts), abs=1e-5)
    assert same_ancestor > 0.9 * 3 * 40 * 40
