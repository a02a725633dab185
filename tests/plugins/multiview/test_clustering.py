"""Steps 1 to 8, against a plain transcription, SciPy and scikit-learn."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import silhouette_score

from genehive.contracts import Training
from genehive_plugins.multiview import ensemble, samples
from genehive_plugins.multiview.clustering import Clusterings, Partition
from genehive_plugins.multiview.distances import FARTHEST, as_distances, correlation
from genehive_plugins.multiview.enrichment import Enrichment, upper_tails
from genehive_plugins.multiview.knowledge.folder import Knowledge


def make_space(genes=150, views=2, forced=0, cap=99):
    """Later views have few distinct distances, and genes that share a row, so ties abound."""
    rng = np.random.default_rng(1)
    made = [correlation(Training(rng.normal(size=(8, genes))))]
    for _ in range(views - 1):
        levels = np.triu(rng.integers(1, 6, (genes, genes)) / 5, 1)
        coarse = as_distances(levels + levels.T, "coarse", genes)
        made.append(coarse.take(rng.integers(genes, size=genes)))
    return Clusterings(made, made[0], rng.random(genes), rng.random((genes, forced)), cap)


def dense(view):
    return view.matrix[np.ix_(view.rows, view.rows)].astype(int)


def nearest(distances, centres):
    labels = distances[centres].argmin(axis=0)
    labels[centres] = range(len(centres))
    return labels


def transcription(matrices, centres):
    """Steps 2 and 3 as printed: the consensus, its centres and the agreement index."""
    mean, clusters = sum(matrices) // len(matrices), range(centres.shape[1])
    labels = [nearest(matrix, own) for matrix, own in zip(matrices, centres, strict=True)]
    cores = [labels[0] == cluster for cluster in clusters]
    for other in labels[1:]:
        free = list(clusters)
        for cluster in clusters:
            overlaps = np.bincount(other[labels[0] == cluster], minlength=len(clusters))
            cores[cluster] &= other == free.pop(overlaps[free].argmax())
    medoids = centres[0].copy()
    for cluster, core in enumerate(map(np.flatnonzero, cores)):
        if len(core):
            medoids[cluster] = core[mean[np.ix_(core, core)].sum(axis=1).argmin()]
    consensus = nearest(mean, medoids)
    for cluster, core in enumerate(cores):
        consensus[core] = cluster
    together = [each[:, None] == each for each in labels]
    indices = [((a == b).sum() + 1) / ((a != b).sum() + 1) for a, b in combinations(together, 2)]
    return consensus, medoids, np.mean(indices) if indices else 0


@pytest.mark.parametrize(("views", "moves"), [(1, 300), (2, 3000), (3, 300)])
def test_moves_equal_recomputation_from_scratch(views, moves):
    space, rng = make_space(views=views), np.random.default_rng(0)
    matrices, seen = [dense(view) for view in space.views], set()
    solution = space.random(rng)
    for _ in range(moves):
        kept = solution.centres.copy(), solution.keys.copy()
        moved = space.neighbour(solution, rng)
        assert all(map(np.array_equal, kept, solution[:2]))
        consensus, medoids, agreement = transcription(matrices, moved.centres)
        assert moved.medoids.tolist() == medoids.tolist()
        assert moved.agreement == pytest.approx(agreement)
        assert (space.partition(moved).labels == consensus).all()
        seen.add(len(medoids))
        solution = moved if rng.random() < 0.8 else solution
    assert views != 2 or seen == set(range(2, 13))


def test_each_move_does_what_the_paper_says():
    space = make_space()
    start = space.solution(np.array([[0, 1, 2], [5, 3, 4]]))
    assert space.delete(start, [0.4, 0.0]).centres.tolist() == [[0, 2], [3, 4]]
    assert space.insert(start, [0.0, 0.999]).centres.tolist() == [[0, 1, 2, 3], [5, 3, 4, 149]]
    closest = 3 + dense(space.views[0])[2, 3:].argmin()
    assert space.update(start, [0.9, 0.0]).centres[0].tolist() == [0, 1, closest]


def test_starts_cover_the_range_of_clusters_under_a_cap():
    space, rng = make_space(cap=5), np.random.default_rng(0)
    assert {len(space.random(rng).medoids) for _ in range(60)} == {2, 3, 4, 5}


def test_objectives_and_silhouette():
    space = make_space()
    solution = space.random(np.random.default_rng(0))
    between = dense(space.correlation)[np.ix_(solution.medoids, solution.medoids)] / FARTHEST
    values = space.objectives(solution)
    assert values["snr"] == pytest.approx(space.relevance[solution.medoids].mean())
    assert values["distance"] == pytest.approx(between[np.triu_indices_from(between, 1)].mean())
    partition = space.partition(solution)
    expected = silhouette_score(space.mean / FARTHEST, partition.labels, metric="precomputed")
    assert space.silhouette(partition) == pytest.approx(expected)


def test_forced_genes_count_as_centres_in_the_distance():
    plain = make_space()
    space = Clusterings(plain.views, plain.correlation, plain.relevance, np.full((150, 1), 0.25), 9)
    solution = space.solution(np.array([[0, 1], [2, 3]]))
    pair = plain.objectives(solution)["distance"]
    assert space.objectives(solution)["distance"] == pytest.approx((pair + 0.25 + 0.25) / 3)


def partition_of(text, centres):
    return Partition(np.array(list(text), np.uint8), np.array(centres))


def test_majority_vote_follows_most_members_and_does_not_chain():
    # Gene 4 is with 0 to 3 in two members, and with 5 to 8 in two.
    members = [partition_of(text, [0, 8]) for text in ("000001111", "000011111", "000000000")]
    voted = ensemble.majority_vote(make_space(genes=9), members)
    assert len(set(voted.labels[:4])) == len(set(voted.labels[5:])) == 1
    assert voted.labels[0] != voted.labels[8]
    assert voted.labels[voted.centres].tolist() == [0, 1]
    assert ensemble.majority_vote(make_space(genes=9), members[2:] * 2) is None


@pytest.mark.parametrize(
    ("passing", "expected"),
    [
        ({"abc"}, ("abc", "ensemble")),
        ({"a", "b", "ab"}, ("ab", "ensemble of passing members")),
        ({"a", "b"}, ("b", "best member")),
        ({"a", "b", "c"}, ("c", "best member")),
        (set(), ("abc", "ensemble")),
    ],
)
def test_fallbacks_of_step_8(monkeypatch, passing, expected):
    monkeypatch.setattr(ensemble, "majority_vote", lambda _, members: "".join(members))
    space = SimpleNamespace(silhouette=ord)
    assert ensemble.first_to_pass(space, list("abc"), passing.__contains__) == expected


def test_upper_tails_match_scipy():
    rng = np.random.default_rng(0)
    totals = rng.integers(2, 9000, 300)
    counts = np.minimum(totals * 400 // 9000 + rng.integers(1, 60, 300), np.minimum(totals, 400))
    logs = np.log(np.arange(9001).clip(1)).cumsum()
    expected = stats.hypergeom.sf(counts - 1, 9000, totals, 400)
    np.testing.assert_allclose(upper_tails(counts, totals, 400, logs), expected, rtol=1e-7)


def test_enrichment_counts_genes_once_and_controls_the_fdr(modules):
    knowledge = Knowledge.open(modules[1])
    rows = knowledge.rows([f"p{probe}" for probe in range(110)])
    labels = (np.arange(110) % 5 > 0).astype(np.uint8)
    found = Enrichment(knowledge, rows).test(Partition(labels, np.array([0, 1])))[0]
    annotated = knowledge.annotations.toarray().astype(int)
    counts = annotated[np.unique(rows[labels == 0])].sum(axis=0)
    fdr = stats.false_discovery_control(stats.hypergeom.sf(counts - 1, 100, annotated.sum(0), 20))
    assert found.genes == found.counts[0] == 20
    np.testing.assert_allclose(found.fdr, np.sort(fdr[fdr <= 0.05]))
    mixed = (np.arange(110) % 100 < 40).astype(np.uint8)
    assert Enrichment(knowledge, rows).share(Partition(mixed, np.array([50, 0]))) == 0


def test_fuzzy_indices_match_their_definitions():
    points = np.random.default_rng(0).normal(size=(20, 3))
    points -= points.mean(axis=0)
    centres = np.array([[1.0, 0, 0], [-1, 0.5, 0]])
    distances = np.linalg.norm(points[:, None] - centres, axis=2)
    memberships = distances**-2 / (distances**-2).sum(axis=1, keepdims=True)
    fcm, gap = (memberships**2 * distances**2).sum(), np.linalg.norm(centres[0] - centres[1])
    pbm = (np.linalg.norm(points, axis=1).sum() / (memberships * distances).sum() * gap / 2) ** 2
    assert samples.fuzzy_costs(points, *centres) == pytest.approx((fcm, fcm / 20 / gap**2, -pbm))


@pytest.mark.parametrize("genes", [4, 200])
def test_samples_are_split_into_their_two_groups(genes):
    rng, groups = np.random.default_rng(0), (np.arange(30) % 3 == 1).astype(int)
    X = rng.normal(size=(30, genes)) + 5 * groups[:, None]
    assert samples.split_samples(X, rng, {"moves": 2}).tolist() == groups.tolist()
    assert not samples.split_samples(np.full((5, genes), 0.1), rng, {"moves": 2}).any()


def test_two_outliers_are_no_pseudo_class():
    rng, groups = np.random.default_rng(0), np.arange(60) % 2
    X = rng.normal(size=(60, 5)) + [4, 0, 0, 0, 0] * groups[:, None]
    X[:2, 1] += 15
    assert (samples.split_samples(X, rng, {"moves": 5}) == groups).mean() > 0.9


def test_validity_indices_of_a_worked_split():
    indices = samples.describe_split(np.array([[0.0], [2], [10], [14]]), np.array([0, 0, 1, 1]))
    assert indices["dunn"] == pytest.approx(8 / 4)
    assert indices["davies_bouldin"] == pytest.approx((1 + 2) / 11)
    assert indices["silhouette"] == pytest.approx(np.mean([10 / 12, 8 / 10, 5 / 9, 9 / 13]))
