from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import genehive
from genehive.cli import app
from genehive.errors import InputError
from genehive.workflows.comparison import Comparison


def compare(*arguments, **options):
    return genehive.compare(*arguments, **{"track": False, "jobs": 1} | options)


@pytest.fixture(scope="module")
def cohorts(planted):
    return [replace(planted(41, shift=1.5, seed=seed), name=f"set{seed}") for seed in range(3)]


@pytest.fixture(scope="module")
def result(cohorts, tmp_path_factory):
    blind = genehive.compose("f-test", exclude="g0,g1,g2")
    methods = {"f-test": "f-test", "mabc": "mabc", "=<b>blind</b>": blind}
    out = tmp_path_factory.mktemp("comparison")
    return compare(cohorts, methods, max_evaluations=200, random_state=4, out=out)


def test_each_figure_is_that_of_select(result, cohorts):
    alone = genehive.select(cohorts[1], "mabc", max_evaluations=200, random_state=4, track=False)
    row = result.table.set_index(["data", "method"]).loc["set1", "mabc"]
    assert row["held_out.balanced_accuracy"] == alone.held_out["balanced_accuracy"]
    assert [row["held_out.low"], row["held_out.high"]] == alone.held_out["interval"]
    assert (row["stability"], row["candidates"]) == (alone.stability, 200)
    assert result.panels.set_index(["data", "method"]).panel["set1", "mabc"] == alone.panel


def test_differences_are_those_of_the_table_and_find_the_blind_method(result):
    scores = result.table.set_index(["data", "method"])["held_out.balanced_accuracy"]
    for row in result.differences.itertuples():
        gap = scores[row.data, row.method] - scores[row.data, row.versus]
        assert row.difference == pytest.approx(gap)
        assert row.low <= row.difference <= row.high
    assert len(result.differences) == 9
    assert result.record["ranks"]["mean_ranks"]["=<b>blind</b>"] == 3
    assert any("=<b>blind</b> is unlikely to be chance" in sentence for sentence in result.verdict)


def test_overlap_is_the_jaccard_index_of_the_final_panels(result):
    first, second = map(set, result.panels.panel[:2])
    assert result.overlap.jaccard[0] == len(first & second) / len(first | second)
    assert result.overlap.shared[0] == sorted(first & second)


def test_names_stay_text_in_the_files(result):
    page = (result.folder / "report.html").read_text()
    assert "&lt;b&gt;blind" in page
    assert "<b>blind" not in page
    assert "'=<b>blind</b>" in set(pd.read_csv(result.folder / "table.csv")["method"])
    assert {path.stem for path in result.folder.glob("figures/*.svg")} == {"scores", "ranks"}
    pd.testing.assert_frame_equal(Comparison.open(result.folder).table, result.table)


def test_noise_shows_nothing_and_groups_stay_whole(planted):
    patients = planted(30, signal=0)
    rows = np.repeat(np.arange(30), 3)
    index = pd.Index([f"s{row}" for row in range(90)])
    noise = np.random.default_rng(0).normal(0, 0.01, (90, 60))
    data = replace(
        patients,
        X=patients.X.iloc[rows].set_axis(index) + noise,
        y=patients.y.iloc[rows].set_axis(index),
        groups=pd.Series(rows.astype(str), index),
    )
    assert compare(data, "f-test,mrmr").verdict == ["On data, no method does better than chance."]


def test_a_failing_method_is_recorded_and_stops_no_other(planted):
    options = {"classifier.kernel": "none-such"}
    broken = genehive.compose("f-test", classifier="sklearn.svm:SVC", options=options)
    found = compare(planted(), {"broken": broken, "sound": "f-test"}, repeats=1)
    assert found.failed
    assert found.table["method"].tolist() == ["sound"]
    assert found.failures.loc[0, ["method", "failed", "fits"]].tolist() == ["broken", 6, 6]
    assert "none-such" in repr(found)


def test_an_option_goes_to_the_methods_that_have_it(planted):
    options = {"search.colony_size": 4, "search.iterations": 1, "classifier.C": 2}
    found = compare(
        planted(), "mabc,f-test", options=options, max_evaluations=10**6, validate=False, seeds=2
    )
    methods = found.record["methods"]
    assert methods["mabc"]["search"]["options"]["colony_size"] == 4
    assert {method["classifier"]["options"]["C"] for method in methods.values()} == {2}
    assert found.panels["seed"].tolist() == [0, 1, 0, 1]
    assert "mabc stopped before the budget was spent." in found.verdict


@pytest.mark.parametrize(
    ("methods", "options", "message"),
    [
        ("f-test,mabcc", {}, "Did you mean mabc"),
        ("f-test,f-test", {}, "Two methods are called f-test"),
        ("", {}, "no method"),
        ("f-test", {"options": {"search.colony_size": 9}}, "Unknown option"),
        ("mabc", {"options": {"search.colony_size": 1}}, "at least 2"),
        ("f-test", {"seeds": 0}, "seeds must be"),
        ("f-test", {"jobs": 0}, "jobs must be"),
        ("f-test", {"include": "absent"}, "Unknown gene"),
        ("f-test", {"repeat": 3}, "Did you mean repeats"),
        ("f-test", {"track": True, "tracking_uri": "nowhere"}, "not a tracking URI"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(
    planted, tmp_path, methods, options, message
):
    with pytest.raises(InputError, match=message):
        compare(planted(), methods, **options)
    assert not any(tmp_path.iterdir())


def test_data_sets_must_differ_and_have_classes(planted):
    with pytest.raises(InputError, match="repeats an earlier data set"):
        compare([planted(), planted()], "f-test")
    with pytest.raises(InputError, match="has no classes"):
        compare(replace(planted(), y=None), "f-test")
    found = compare([planted(), planted(seed=1)], "f-test", validate=False)
    assert found.table["data"].tolist() == ["data (1)", "data (2)"]


def test_the_command():
    arguments = "compare example:srbct --methods f-test,mrmr --repeats 1 --no-track --out out"
    ran = CliRunner().invoke(app, arguments.split())
    assert ran.exit_code == 0
    assert "srbct  mrmr" in ran.stdout
    assert "12 computed" in ran.stdout


def test_symbols_stand_for_their_probes_as_in_select(planted):
    data = replace(planted(), symbols=pd.Series({"g0": "TP53", "g1": "TP53", "g9": "MYC"}))
    limits = {"include": "MYC", "exclude": "TP53", "max_genes": 3, "validate": False}
    panel = compare(data, "f-test", **limits).panels.panel[0]
    assert panel == genehive.select(data, "f-test", track=False, **limits).panel
    assert "g9" in panel
    assert not {"g0", "g1"} & set(panel)


def test_an_excluded_gene_cannot_act_on_the_final_panel(planted):
    data, rng = planted(60, genes=600), np.random.default_rng(0)
    counts = data.X * 0 + rng.poisson(np.exp(rng.normal(2, 2, 600) + 0.2 * data.X))
    marked = counts.assign(HBB=np.where(data.y == "c0", 10.0, 1e5) + np.arange(60))
    limits = {"max_genes": 5, "validate": False}
    plain = compare(replace(data, X=counts), "f-test", **limits)
    banned = compare(replace(data, X=marked), "f-test", exclude="HBB", **limits)
    assert banned.panels.panel[0] == plain.panels.panel[0]


def test_a_column_that_restates_the_class_may_be_excluded(planted):
    data = planted()
    data = replace(data, X=data.X.assign(status=(data.y == "c0") * 1.0))
    assert not compare(data, "f-test", exclude="status", validate=False).failed


def test_no_winner_is_named_where_a_class_is_a_batch(planted):
    data = planted()
    data, quick = replace(data, batches=data.y), {"folds": 2, "repeats": 1}
    compared = compare(data, ["f-test", "mrmr"], **quick)
    tuned = genehive.tune(data, "f-test", trials=1, track=False, **quick)
    for result in (compared, tuned):
        assert "confounded with batch" in repr(result)
        assert "confounded by the batches" in result.verdict[0]


def test_each_batch_is_left_out_as_in_select(planted):
    data = planted(samples=120)
    X = data.X.copy()
    X.iloc[90:, :3] = 2.5 - X.iloc[90:, :3]
    data = replace(data, X=X, batches=pd.Series(["early"] * 90 + ["late"] * 30, X.index))
    selected = genehive.select(data, "f-test", max_genes=3, track=False)
    compared = compare(data, "f-test", max_genes=3)
    assert compared.table["held_out.across_batches"][0] == selected.batches["balanced_accuracy"]
    assert compared.table["held_out.balanced_accuracy"][0] == selected.held_out["balanced_accuracy"]
    assert "never seen" in compared.verdict[-1]
    tuned = genehive.tune(data, "f-test", max_genes=3, trials=1, track=False)
    assert "On a batch that it has never seen" in tuned.verdict[0]
