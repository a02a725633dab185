import numpy as np
import pytest
from sklearn.model_selection import cross_val_score

from genehive import PanelClassifier
from genehive.contracts import Training
from genehive.errors import InputError
from genehive.pipeline.composing import compose
from genehive.pipeline.fitting import fit


def logs(genes=300, seed=0, samples=60):
    """Six markers, all up in the second class, in samples that differ in brightness."""
    rng, y = np.random.default_rng(seed), np.arange(samples) % 2
    profile = np.r_[np.full(6, 8.0), np.random.default_rng(0).normal(7, 2, genes - 6)]
    X = profile + rng.normal(0, 0.5, (samples, genes)) + rng.normal(0, 0.5, (samples, 1))
    X[y == 1, :6] += 1.5
    return X, y


def of_kind(kind, X):
    if kind == "intensity":
        return 2**X + np.random.default_rng(0).normal(0, 20, X.shape)
    return np.random.default_rng(0).poisson(2**X / 8).astype(float) if kind == "counts" else X


def hive(X, y, **settings):
    return fit(compose(**settings), Training(X, y), checked=False)


def scores(fitted, X):
    return fitted.predict(Training(X)).answers.scores


def accuracy(fitted, X, y):
    return np.mean(scores(fitted, X).argmax(axis=1) == y)


@pytest.mark.parametrize("genes", [14, 29, 30, 600])
@pytest.mark.parametrize("kind", ["log", "intensity", "counts"])
def test_the_panel_alone_gives_the_same_answers_at_any_brightness(kind, genes):
    (X, y), new = logs(genes), of_kind(kind, logs(genes, seed=1)[0])
    fitted, factors = hive(of_kind(kind, X), y), np.geomspace(0.05, 20, len(y))[:, None]
    brighter = new + np.log2(factors) if kind == "log" else new * factors
    assert set(fitted.reads) == set(fitted.panel)
    assert scores(fitted, brighter) == pytest.approx(scores(fitted, new))
    assert accuracy(fitted, brighter, y) > 0.93


@pytest.mark.parametrize(
    "settings",
    [
        *({"search": name} for name in ("forward", "mabc", "ga", "amosa", "nsga2")),
        {"classifier": "knn"},
        {"search": "rfe", "panel_only": True},
        {"fitness": "accuracy", "panel_only": True},
    ],
    ids=str,
)
def test_other_searches_and_classifiers_need_only_their_panels_too(settings):
    fitted = hive(*logs(40), max_genes=6, max_evaluations=3000, **settings)
    new, y = logs(40, seed=1)
    assert set(fitted.reads) == set(fitted.panel)
    assert 0 < len(fitted.references) < len(fitted.panel) <= 6
    assert not set(fitted.references) & set(range(6))
    assert accuracy(fitted, new - 5, y) > 0.9


@pytest.mark.parametrize(
    "settings",
    [
        {"include": list("012345"), "max_genes": 6},
        {"search": "top", "prefilter": "f-test", "max_genes": 4},
        {"options": {"preprocess.by": "all"}},
    ],
    ids=["a signature", "a search that picks no references", "by name"],
)
def test_a_panel_that_all_goes_up_is_compared_with_the_whole_sample(settings):
    fitted, (new, y) = hive(*logs(), **settings), logs(seed=1)
    assert len(fitted.reads) == 300
    assert "all its genes" in fitted.notes[0]
    assert accuracy(fitted, new - 5, y) > 0.95


def test_named_references_are_the_only_yardstick():
    X, y = logs()
    fitted = hive(X, y, max_genes=5, options={"preprocess.reference": ["20", "21"]})
    assert set(fitted.reads) == set(fitted.panel) > set(fitted.references) == {20, 21}
    assert scores(fitted, X + 4) == pytest.approx(scores(fitted, X))


@pytest.mark.parametrize(
    "change", [lambda X: X / 15, lambda X: X - X.mean(axis=0)], ids=["range", "ratios"]
)
def test_logarithms_on_another_platform_are_still_called(change):
    new, y = logs(seed=1, samples=200)
    assert accuracy(hive(*logs()), change(new), y) > 0.9


def test_a_gap_in_the_panel_does_not_let_brightness_in():
    (X, y), (new, _) = logs(), logs(seed=1)
    fitted = hive(X, y)
    new[:, fitted.panel[1]] = np.nan
    assert scores(fitted, new + 6) == pytest.approx(scores(fitted, new))
    assert accuracy(fitted, new, y) > 0.95


@pytest.mark.parametrize("form", ["counts", "tpm", "logged"])
def test_depth_does_not_pass_for_a_class(form):
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    means = rng.lognormal(1.5, 2, 450) * rng.lognormal(0, 0.3, (200, 450))
    X = rng.poisson(means * np.where(y, 0.1, 1)[:, None]).astype(float)
    rates = X / rng.lognormal(0, 0.9, 450)
    X = {"counts": X, "tpm": 1e6 * rates / rates.sum(axis=1)[:, None], "logged": np.log2(1 + X)}[
        form
    ]
    assert cross_val_score(PanelClassifier(), X, y, cv=4).mean() < 0.6


def test_one_gene_is_taken_as_given_unless_it_is_a_count():
    X, y = logs()
    logged, counted = (hive(of_kind(kind, X), y, max_genes=1) for kind in ("log", "counts"))
    assert (len(logged.reads), len(counted.reads)) == (1, 300)
    assert "not normalised" in logged.notes[0]
    assert "all its genes" in " ".join(counted.notes)
    with pytest.raises(InputError, match="room for a reference gene"):
        hive(of_kind("counts", X), y, max_genes=1, panel_only=True)


@pytest.mark.parametrize("units", [[1, 1, 1, 1], [1e-3, 1e-3, 1, 5]])
def test_a_few_unrelated_columns_keep_their_signal(units):
    y = np.arange(100) % 2
    X = (np.random.default_rng(0).normal(size=(100, 4)) + np.outer(y, [3, 3, 2, 2])) * units
    fitted = hive(X, y)
    assert "share no level" in fitted.notes[0]
    assert accuracy(fitted, X, y) > 0.97


def test_it_says_when_the_genes_were_standardised_already():
    X, y = logs()
    assert "standardised already" in hive((X - X.mean(axis=0)) / X.std(axis=0), y).notes[0]
    assert "standardised" not in hive(X, y).notes[0]
