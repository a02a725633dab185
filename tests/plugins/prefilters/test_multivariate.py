import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from sklearn.feature_selection import f_classif
from sklearn.metrics import mutual_info_score, normalized_mutual_info_score

from genehive.contracts import Training
from genehive.errors import InputError
from genehive.pipeline.composing import compose
from genehive.pipeline.prefiltering import best_first, gene_scores, run_prefilters, top_genes
from genehive.pipeline.stages import named_stage


def keep(name, training, **options):
    return run_prefilters([named_stage("prefilter", name, options)], training).tolist()


def families(samples=70, genes=12, classes=2, seed=0):
    """Noisy copies of four sources that carry the class. More than 64 samples fill two words."""
    rng = np.random.default_rng(seed)
    y = np.arange(samples) % classes
    sources = rng.normal(size=(samples, 4)) + 1.5 * (y[:, None] == np.arange(4) % classes)
    noise = rng.normal(size=(samples, genes)) * rng.uniform(0, 1.1, genes) ** 2
    return Training(sources[:, np.arange(genes) % 4] + noise, y)


def levels(training):
    z = stats.zscore(training.X.T, axis=1)
    return (z > 0.5).astype(int) - (z < -0.5)


@pytest.mark.parametrize("threshold", [0.1, 0.2, 0.3])
def test_cross_entropy_drops_genes_that_depend_on_a_kept_one(threshold):
    training = families()
    genes, expected = levels(training), []
    for gene, values in enumerate(genes):
        tables = [stats.contingency.crosstab(values, genes[kept]).count for kept in expected]
        shared = [mutual_info_score(None, None, contingency=table) for table in tables]
        joint = [stats.entropy(table.ravel()) for table in tables]
        if all(np.divide(shared, joint) <= threshold):
            expected.append(gene)
    assert len(expected) < len(genes)
    assert keep("cross-entropy", Training(training.X), threshold=threshold) == expected


def test_cross_entropy_drops_a_mirror_image_unless_the_threshold_is_one():
    a, b = np.random.default_rng(0).normal(size=(2, 30))
    training = Training(np.column_stack([a, b, 5 - 2 * a]))
    assert keep("cross-entropy", training, threshold=0.99) == [0, 1]
    assert keep("cross-entropy", training, threshold=1) == [0, 1, 2]


@pytest.mark.parametrize("classes", [2, 3])
def test_fcbf_keeps_the_predominant_genes(classes):
    training = families(classes=classes)
    genes, uncertainty, expected = levels(training), normalized_mutual_info_score, []
    relevance = np.array([uncertainty(gene, training.y) for gene in genes])
    for gene in best_first(relevance):
        if all(uncertainty(genes[gene], genes[kept]) < relevance[gene] for kept in expected):
            expected.append(gene)
    assert keep("fcbf", training) == expected
    bar = relevance[expected[:2]].mean()
    assert keep("fcbf", training, threshold=bar) == expected[:1]


@pytest.mark.parametrize("scheme", ["mid", "fcq"])
def test_mrmr_makes_the_greedy_choice(scheme):
    training = families(classes=3)
    if scheme == "mid":
        genes, combine = levels(training), np.subtract
        relevance = np.array([mutual_info_score(gene, training.y) for gene in genes])
        between = np.array([[mutual_info_score(a, b) for a in genes] for b in genes])
    else:
        relevance, combine = f_classif(training.X, training.y)[0], np.divide
        between = abs(np.corrcoef(training.X.T)).clip(0.001)
    expected = [relevance.argmax()]
    while len(expected) < 8:
        merit = combine(relevance, between[expected].mean(axis=0))
        expected.append(next(gene for gene in best_first(merit) if gene not in expected))
    assert keep("mrmr", training, count=8, scheme=scheme) == expected


@pytest.mark.parametrize("scheme", ["mid", "fcq"])
def test_mrmr_fills_the_cap_and_never_takes_a_constant_gene(scheme):
    training = families()
    training.X[:, 0] = 0.1
    capped = Training(training.X, training.y, max_genes=12)
    assert sorted(keep("mrmr", capped, count=3, scheme=scheme)) == list(range(1, 12))


@pytest.mark.parametrize("seed", range(3))
def test_cfs_reaches_the_best_merit_of_all_subsets(seed):
    training = families(genes=8, seed=seed)
    genes, uncertainty = levels(training), normalized_mutual_info_score
    relevance = np.array([uncertainty(gene, training.y) for gene in genes])
    between = np.array([[uncertainty(a, b) for a in genes] for b in genes])
    subsets = [list(each) for size in range(1, 9) for each in combinations(range(8), size)]
    best = max(subsets, key=lambda s: relevance[s].sum() / np.sqrt(between[np.ix_(s, s)].sum()))
    assert sorted(keep("cfs", training)) == best


@pytest.mark.parametrize("name", ["mrmr", "fcbf", "cfs", "relieff"])
def test_no_genes_by_genes_matrix(name):
    keep(name, families())
    training = families(samples=20, genes=10_000)
    tracemalloc.start()
    keep(name, training)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000**2 / 4


@pytest.mark.parametrize("count", [1, 7, 40, 99])
def test_top_genes_breaks_ties_as_a_full_sort_does(count):
    scores = np.random.default_rng(0).integers(5, size=40).astype(float)
    assert top_genes(scores, count).tolist() == best_first(scores)[:count].tolist()


def test_union_orders_the_heads_by_best_rank():
    training, names = families(genes=80, classes=3), ("kruskal", "chi2", "relieff")
    scores = np.array([gene_scores(named_stage("prefilter", name), training) for name in names])
    best_rank = stats.rankdata(-scores, "ordinal", axis=1).min(axis=0)
    kept = keep("union", training, filters=names, count=10)
    assert sorted(kept) == np.flatnonzero(best_rank <= 10).tolist()
    assert len(kept) > 10
    assert best_rank[kept].tolist() == sorted(best_rank[kept])


@pytest.mark.parametrize(
    ("filters", "message"),
    [("snr,peason", "Did you mean pearson"), ("union", "scoring filter"), ("", "no filters")],
)
def test_union_refuses_filters_that_give_no_scores(filters, message):
    with pytest.raises(InputError, match=message):
        compose("cemfe", options={"prefilter.union.filters": filters})
