"""What goes wrong for users of similar tools, tried on every component that it could touch.

Caps, forced genes and limits are in plugins/searches/test_every_search.py, leakage is in
toolkit/validation/test_no_leakage.py, and killed studies are in test_resume.py.
"""

import ast
import pickle
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold

import genehive
from genehive import Dataset, InputError, compose
from genehive.inspection import inspect
from genehive.pipeline.fitting import fit
from genehive.pipeline.folds import leave_one_out, stratified_splits
from genehive.registry import registry
from genehive.runs.jobs import Job
from genehive.runs.preparing import Prepared
from genehive.runs.workers import Workers
from genehive.validation.outer import run_fold
from genehive.validation.plan import Plan

pytestmark = pytest.mark.filterwarnings("error::DeprecationWarning:genehive.*")


def names(kind, keep=lambda spec: True):
    return [spec.name for spec in registry().components(kind) if keep(spec)]


def with_option(option):
    return names("classifier", lambda spec: option in [each.name for each in spec.options])


METHODS = names("method", lambda spec: spec.outcome == "classes")
CLASSIFIERS = names("classifier", lambda spec: spec.serves("classes") and not spec.selects_genes)
# Every method, then every classifier behind a plain one.
RECIPES = [*METHODS, *(f"f-test+{name}" for name in CLASSIFIERS if name != "svm")]
HURRY = {
    "mfsac-ec": {"classifier.bootstraps": 1},
    "umvmo": {"search.views": "correlation", "search.runs": 1, "search.moves": 1},
}


def quick(recipe, **changes):
    name, _, classifier = recipe.partition("+")
    parts = {"classifier": classifier or None, "max_genes": 10, "max_evaluations": 150} | changes
    return compose(name, options=HURRY.get(name), **parts)


def select(data, method, **options):
    options = {"folds": 3, "repeats": 1, "jobs": 1, "track": False} | options
    return genehive.select(data, method, **options)


def ready_to_fit(method, data):
    pairing = Prepared(data, [method], None).pair(method)
    return pairing.method, pairing.training


def first_fold(method, data):
    """Return the arguments of run_fold."""
    method, training = ready_to_fit(method, data)
    return method, training, Plan().split(training, 0)[0]


def with_gaps(data):
    """Blank 2 % of the values, some in every row."""
    order = np.random.default_rng(0).random(data.X.shape).argsort(axis=1)
    return replace(data, X=data.X.mask(order < data.X.shape[1] // 50))


@pytest.fixture
def _no_report(monkeypatch):
    monkeypatch.setattr("genehive.report.selection.write_report", lambda *_, **__: None)


@pytest.fixture(scope="module")
def intensities(planted):
    """Make a cohort in which each of 600 genes has a level of its own."""

    def make(seed):
        data = planted(36, 600, signal=12, seed=seed)
        return replace(data, X=np.exp(0.3 * data.X + np.random.default_rng(9).normal(5, 1.5, 600)))

    return make


@pytest.fixture(scope="module", params=RECIPES)
def result(request, intensities, tmp_path_factory):
    """A whole run, on data with gaps."""
    method = quick(request.param, include="g0,g1")
    return select(with_gaps(intensities(0)), method, out=tmp_path_factory.mktemp("runs") / "run")


def test_gaps_are_counted(result):
    assert "432 missing values" in repr(result)
    assert "432 missing values" in (result.folder / "report.html").read_text("utf-8")
    assert result.held_out["balanced_accuracy"] > 0.7


def test_one_panel_is_given_with_each_genes_fold_frequency(result):
    chosen = [each["panel"] for each in result.validation["fits"]]
    table = pd.read_csv(result.folder / "panel.csv")
    assert table["gene"].tolist() == result.panel == result.model.panel
    shares = [np.mean([gene in panel for panel in chosen]) for gene in result.panel]
    assert table["fold_frequency"].tolist() == pytest.approx(shares, abs=1e-3)


def test_reordered_and_extra_genes_give_the_same_calls(result, intensities):
    model, X = genehive.load(result.folder), intensities(1).X
    calls = model.predict(X.sample(frac=1, axis=1, random_state=0).assign(extra=1e9))
    assert_frame_equal(calls, result.model.predict(X), check_exact=True)
    assert np.mean(calls["call"] == intensities(1).y) > 0.7


def test_absent_panel_genes_are_named(result, intensities):
    with pytest.raises(InputError, match=r"2 of the \d+ panel genes: (g0, g1|g1, g0)\b"):
        result.model.predict(intensities(1).X.drop(columns=["g0", "g1"]))


def test_a_sample_gets_the_same_call_alone_and_in_a_batch(result, intensities):
    X = intensities(1).X[:5]
    alone = pd.concat([result.model.predict(X.iloc[[row]]) for row in range(len(X))])
    assert_frame_equal(alone, result.model.predict(X), check_index_type=False)


@pytest.mark.parametrize("name", METHODS)
def test_gaps_are_filled_from_the_training_samples_alone(name, planted):
    method, training, fold = first_fold(quick(name), with_gaps(planted(genes=100, shift=1)))
    X = training.X.copy()
    X[fold.test[1:]] += 50
    before, after = (
        run_fold(method, each, fold, controls=False) for each in (training, replace(training, X=X))
    )
    np.testing.assert_array_equal(before.panel, after.panel)
    np.testing.assert_allclose(before.answers.scores[0], after.answers.scores[0])


@pytest.fixture
def tested_rows(monkeypatch):
    """The test rows of every split that is made, inner or outer."""
    seen = []
    for spec in (*registry().components("search"), *registry().components("fitness")):
        spec.load()
    for splitter in (leave_one_out, stratified_splits):

        def spy(*arguments, splitter=splitter):
            splits = splitter(*arguments)
            seen.extend(test for _, test in splits)
            return splits

        for name, module in list(sys.modules.items()):
            if name.startswith("genehive") and splitter.__name__ in vars(module):
                monkeypatch.setattr(module, splitter.__name__, spy)
    return seen


def triplicates():
    """Thirty patients with random labels, each in three neighbouring rows."""
    rng, patients = np.random.default_rng(0), np.repeat(np.arange(30), 3)
    X = pd.DataFrame(rng.normal(size=(30, 80))[patients] + rng.normal(0, 0.01, (90, 80)))
    X = X.add_prefix("g").add_prefix("s", axis=0)
    y, groups = (pd.Series(each, X.index).astype(str) for each in (patients % 2, patients))
    return Dataset(X, y, groups=groups)


def splits_a_patient(tests):
    return any(set(np.bincount(rows // 3)) - {0, 3} for rows in tests)


@pytest.mark.usefixtures("_no_report")
@pytest.mark.parametrize("name", METHODS)
def test_replicates_with_random_labels_show_no_signal(name, tested_rows):
    result = select(triplicates(), quick(name))
    assert result.held_out["balanced_accuracy"] == pytest.approx(0.5, abs=0.25)
    assert "No signal was shown" in repr(result)
    assert len(tested_rows) >= 3
    assert not splits_a_patient(tested_rows)


@pytest.mark.parametrize(
    "fitness", names("fitness", lambda spec: spec.serves("classes") and "cv" in spec.resolve({}))
)
def test_no_fitness_splits_a_patient(fitness, tested_rows):
    search = "nsga2" if registry().get("fitness", fitness).multi_objective else "forward"
    fit(quick("mabc", search=search, fitness=fitness), triplicates().training())
    assert tested_rows
    assert not splits_a_patient(tested_rows)


def test_tuning_splits_no_patient(tested_rows):
    genehive.tune(triplicates(), "f-test", trials=2, repeats=1, jobs=1, track=False)
    assert tested_rows
    assert not splits_a_patient(tested_rows)


@pytest.mark.usefixtures("_no_report")
@pytest.mark.parametrize("name", METHODS)
def test_the_summary_finds_no_signal_in_shuffled_labels(name, planted):
    data = planted(60, 100)
    shuffled = replace(data, y=data.y.sample(frac=1, random_state=0).set_axis(data.X.index))
    assert "No signal was shown" in repr(select(shuffled, quick(name)))


@pytest.mark.usefixtures("_no_report")
@pytest.mark.parametrize(
    "recipe", ["hive", "mfsac-ec", *(f"f-test+{name}" for name in with_option("class_weight"))]
)
def test_rebalancing_touches_training_rows_only(recipe, planted):
    data, method = planted(100, signal=0), quick(recipe)
    data = replace(data, y=pd.Series(["common"] * 95 + ["rare"] * 5, data.X.index))
    if "classifier.class_weight" in method.settings():
        method = compose(method, options={"classifier.class_weight": "balanced"})
    result = select(data, method)
    calls = result.predictions
    assert sorted(calls["sample"]) == sorted(data.X.index)
    expected = balanced_accuracy_score(calls["class"], calls["call"])
    assert result.held_out["balanced_accuracy"] == pytest.approx(expected)
    method, training, fold = first_fold(method, data)
    y = training.y.copy()
    y[fold.test] = 1
    before, after = (
        run_fold(method, each, fold, controls=False) for each in (training, replace(training, y=y))
    )
    np.testing.assert_array_equal(before.answers.scores, after.answers.scores)


@pytest.mark.usefixtures("_no_report")
@pytest.mark.parametrize("search", ["nested-forward", "forward", "rfe", "top"])
def test_the_size_curve_levels_off_at_five_planted_genes(search, planted):
    parts = {} if search == "nested-forward" else {"method": "f-test", "search": search}
    data = planted(150, 2000, classes=5, signal=5, shift=4)
    result = select(data, compose(**parts, max_genes=10))
    curve = {point["size"]: point["balanced_accuracy"] for point in result.size_curve}
    assert len({"g0", "g1", "g2", "g3", "g4"} & set(result.panel)) >= 4
    assert curve[2] + 0.2 < curve[5] > max(curve.values()) - 0.05


def test_a_seed_repeats_in_threads_and_in_new_processes(planted):
    data = planted(genes=100, shift=1)
    units = [partial(run_fold, *first_fold(quick(each), data), controls=False) for each in RECIPES]

    def answers(folds):
        return [(fold.panel.tolist(), repr(fold.answers.scores.tolist())) for fold in folds]

    def global_state():
        return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002

    before = global_state()
    alone = answers(unit() for unit in units)
    with ThreadPoolExecutor(2) as threads:
        assert answers(threads.map(lambda unit: unit(), units)) == alone
    assert global_state() == before
    with Workers(2) as workers:
        jobs = [Job("", lambda _, unit=unit: unit(), data.training()) for unit in units]
        done = dict(workers.as_completed(jobs))
    assert answers(done[at] for at in sorted(done)) == alone


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_cv_as_a_splitter_a_list_or_a_generator(classifier, planted):
    data, splitter = planted(shift=1), StratifiedKFold(3, shuffle=True, random_state=1)
    splits, subsets = partial(splitter.split, data.X, data.y), [[0], [0, 1, 2], [5, 9]]
    forms = splitter, list(splits()), splits()
    scorers = [genehive.subset_scorer(data.X, data.y, classifier, cv) for cv in forms]
    # Twice each, since a generator can be spent.
    assert len({tuple(score(subsets)) for score in scorers * 2}) == 1


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("classifier", with_option("C"))
def test_a_huge_c_on_unscaled_intensities_ends(classifier, planted):
    data = planted(60, 20, shift=1)
    data = replace(data, X=np.exp(7 + data.X))
    method = quick("ga", preprocess="none", classifier=classifier, max_evaluations=30)
    method = compose(method, options={"classifier.C": 10_000, "fitness.cv": 3})
    answers = fit(method, data.training(), checked=False).predict(data.training()).answers
    assert np.isfinite(answers.scores).all()
    assert np.mean(answers.calls == data.training().y) > 0.6


@pytest.mark.parametrize(
    "search", names("search", lambda spec: spec.fitness or spec.name in ("rfe", "umvmo"))
)
def test_a_search_reports_its_progress(search, planted, monkeypatch):
    monkeypatch.setattr("genehive.contracts.budget._PROGRESS_SECONDS", -1)
    method = quick("umvmo") if search == "umvmo" else quick("f-test", search=search, max_genes=3)
    counts = []
    fit(*ready_to_fit(method, planted(genes=400)), progress=counts.append)
    assert len(set(counts)) > 1
    assert counts == sorted(counts)


SYMBOLS = ["TP53", "1-Mar", "TP53", "1-Mar", "2-Sep"]
SPOILT = pd.DataFrame(np.arange(20.0).reshape(4, 5) ** 1.5, list("abcd"), SYMBOLS).round(3)


def write_spoilt(reader, path):
    by_gene = SPOILT.T.to_csv(sep="\t", header=False, lineterminator="\n")
    by_sample = SPOILT.to_csv(index=False, header=False, lineterminator="\n")
    texts = {
        "delimited": f"gene\ta\tb\tc\td\n{by_gene}",
        "gct": "#1.2\n5\t4\nName\tDescription\ta\tb\tc\td\n"
        + "".join(line.replace("\t", "\tna\t", 1) for line in by_gene.splitlines(True)),
        "geo": '!Series_title\t"t"\n!Sample_geo_accession\ta\tb\tc\td\n!series_matrix_table_begin\n'
        f"ID_REF\ta\tb\tc\td\n{by_gene}!series_matrix_table_end\n",
        "arff": "@relation r\n"
        + "".join(f"@attribute {symbol} real\n" for symbol in SYMBOLS)
        + f"@data\n{by_sample}",
        "orange": SPOILT.assign(kind=list("xyxy"))
        .to_csv(sep="\t", index=False, lineterminator="\n")
        .replace("\n", "\nc\tc\tc\tc\tc\td\n\t\t\t\t\tclass\n", 1),
    }
    if reader == "xlsx":
        SPOILT.T.rename_axis("gene").to_excel(path)
    elif reader == "parquet":
        pq.write_table(pa.table([SYMBOLS, *SPOILT.to_numpy()], ["gene", *SPOILT.index]), path)
    elif reader == "h5ad":
        obs, var = (pd.DataFrame(index=axis.astype(object)) for axis in SPOILT.axes)
        pytest.importorskip("anndata").AnnData(SPOILT.to_numpy(), obs, var).write_h5ad(path)
    else:
        path.write_text(texts[reader])


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
@pytest.mark.parametrize(
    "reader", names("reader", lambda spec: spec.name not in ("cls", "mat", "r", "10x", "folder"))
)
def test_repeated_and_date_like_symbols_are_kept_apart_and_reported(reader):
    path = Path(f"data{next(iter(registry().get('reader', reader).suffixes), '.txt')}")
    write_spoilt(reader, path)
    data = genehive.read(path)
    assert data.X.columns.tolist() == ["TP53", "1-Mar", "TP53__2", "1-Mar__2", "2-Sep"]
    np.testing.assert_allclose(data.X, SPOILT)
    found = {finding.kind: finding.genes for finding in inspect(data).findings}
    assert found["repeated-genes"] == ("TP53__2", "1-Mar__2")
    assert found["date-like-genes"] == ("1-Mar", "1-Mar__2", "2-Sep")


def test_no_private_name_is_imported():
    root, imported = Path(__file__).parents[1], set()
    for path in (*root.glob("toolkit/**/*.py"), *root.glob("plugins/**/*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported |= {f"{getattr(node, 'module', '')}.{each.name}" for each in node.names}
    assert "sklearn.base.clone" in imported
    assert [name for name in imported if "._" in name and not name.startswith("genehive")] == []
