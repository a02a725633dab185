import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats.contingency import association

import genehive
from genehive.cli.inspect import command
from genehive.errors import InputError
from genehive.inspection import inspect, prepare


def findings(data):
    return {finding.kind: finding for finding in inspect(data).findings}


def partition(groups):
    return {frozenset(members) for members in groups.groupby(groups).groups.values()}


@pytest.mark.parametrize("genes", [1, 2, 3, 10, 500])
@pytest.mark.parametrize("samples", [8, 40, 300])
def test_clean_cohorts_have_no_findings(planted, samples, genes):
    for seed in range(3):
        data = planted(samples, genes, signal=min(genes, 3), seed=seed)
        assert not findings(data)
        assert prepare(data)[0].checksum == data.checksum


def test_tight_classes_are_not_duplicates(planted):
    for samples, classes in ((12, 2), (60, 12), (100, 2)):
        data = planted(samples, 120, classes, signal=120, shift=50)
        assert "near-duplicates" not in findings(data)


def test_the_near_copy_in_srbct_shares_a_group():
    data, found = prepare(genehive.read("example:srbct"))
    shared = {members for members in partition(data.groups) if len(members) > 1}
    assert len(shared) <= 3
    assert shared >= {frozenset({"EWS-T13", "TEST-21"}), frozenset({"EWS-C6", "EWS-C9"})}
    assert "EWS-T13 = TEST-21" in found.findings[0].message
    assert prepare(data)[0].checksum == data.checksum


@pytest.mark.parametrize("genes", [30, 2000])
def test_replicates_of_every_patient_are_found_without_patient_ids(planted, genes):
    data = planted(90, genes, signal=0)
    patients = pd.Series(np.arange(90) % 30, data.X.index)
    data = replace(data, X=data.X * 0.1 + data.X.to_numpy()[patients])
    assert partition(prepare(data)[0].groups) == partition(patients)


@pytest.mark.parametrize("pattern", ["P{}_rep{}", "mouse {}-{}", "P{}R{}"])
def test_noisy_replicates_are_found_by_name_and_mere_namesakes_are_not(planted, pattern):
    data = planted(90, 500, signal=0)
    names = pd.Index([pattern.format(row % 30, row // 30) for row in range(90)])
    unrelated = genehive.Dataset(data.X.set_axis(names), data.y.set_axis(names))
    assert prepare(unrelated)[0].groups is None
    patients = pd.Series(np.arange(90) % 30, names)
    X = unrelated.X + planted(30, 500, signal=0, seed=1).X.to_numpy()[patients]
    assert partition(prepare(replace(unrelated, X=X))[0].groups) == partition(patients)
    assert set(findings(replace(unrelated, X=X))) == {"replicates"}


def test_samples_named_after_their_conditions_are_no_replicates(planted):
    data = planted(24, 300, classes=4, signal=100)
    names = pd.Index([f"{'ABCD'[row % 4]}_treated_{row // 4}" for row in range(24)])
    y = pd.Series(["wild", "mutant"] * 12, names)
    assert prepare(genehive.Dataset(data.X.set_axis(names), y))[0].groups is None


def test_a_column_named_batch_is_checked_without_being_asked_for(planted):
    data = planted()
    frame = data.X.assign(**{"class": data.y, "Batch": np.where(data.y == "c0", 1, 2)})
    assert "batch-confounded" in findings(genehive.read(frame))
    assert genehive.read(frame.assign(Batch=1)).batches is None
    sheet = frame[["class", "Batch"]].reset_index()
    resequenced = pd.concat([sheet, sheet[:1].assign(Batch=3)])
    assert genehive.read(data.X, labels=resequenced).batches is None


def test_a_brighter_copy_joins_the_groups_that_it_spans(planted):
    data = planted(genes=300)
    X = np.exp(data.X)
    X.iloc[5] = 3 * X.iloc[0]
    groups = pd.Series([f"p{row // 2}" for row in range(40)], X.index)
    data = replace(data, X=X, groups=groups)
    assert partition(prepare(data)[0].groups) == partition(groups.replace("p2", "p0"))
    assert findings(data)["conflicting-labels"].samples == ("s0", "s5")


def test_samples_with_their_genes_in_another_order(planted):
    data = planted(genes=300)
    X = data.X + np.random.default_rng(1).normal(8, 3, 300)
    X.iloc[-3:] = X.iloc[-3:, ::-1].to_numpy()
    assert findings(replace(data, X=X))["outliers"].samples == ("s37", "s38", "s39")


def test_the_corrupt_samples_of_gems_leukemia2(shared_data):
    folder = shared_data / "expression"
    found = findings(genehive.read(folder / "gems_leukemia2.csv.gz"))
    assert found["outliers"].samples == ("s68", "s69", "s70", "s71", "s72")
    assert set(findings(genehive.read(folder / "armstrong_mll.csv.gz"))) == {"control-probes"}


def test_constant_repeated_and_date_like_genes(planted):
    data = planted()
    X = data.X.assign(flat=2.0, void=np.nan, copy=data.X["g7"])
    X = X.rename(columns={"g9": "g8__2", "g10": "1-Mar", "g11": "Sep-02", "g12": "MARCH1"})
    found = {kind: each.genes for kind, each in findings(replace(data, X=X)).items()}
    assert found == {
        "constant-genes": ("flat", "void"),
        "repeated-genes": ("g8__2",),
        "identical-genes": ("copy",),
        "date-like-genes": ("1-Mar", "Sep-02"),
    }


def test_a_column_that_restates_the_label_never_reaches_a_selection(planted):
    data = planted(classes=3, shift=100)
    code = data.y.map({"c0": 0.0, "c1": 1.0, "c2": 1.0}).mask(data.y.index == "s0")
    prepared, found = prepare(replace(data, X=data.X.assign(g99=code)))
    assert prepared.X.columns.equals(data.X.columns)
    assert (found.findings[0].kind, found.findings[0].genes) == ("restates-label", ("g99",))


def test_classes_confounded_with_batch(planted):
    data = planted()
    balanced = pd.Series(np.arange(40) // 10, data.X.index).astype(str)
    assert not findings(replace(data, batches=balanced))
    batches = data.y.mask(np.arange(40) < 6, "c0")
    strength = association(pd.crosstab(batches, data.y))
    assert (
        f"V {strength:.2f}" in findings(replace(data, batches=batches))["batch-confounded"].message
    )


def test_unlabelled_samples_are_left_out_by_prepare_only(planted):
    data = planted()
    data = replace(data, y=data.y.mask(data.y.index == "s3"), batches=data.y.str[0])
    prepared, found = prepare(data)
    assert (inspect(data).samples, found.samples, len(prepared.batches)) == (40, 39, 39)
    assert found.findings[0].samples == ("s3",)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a"] * 5, "only one class, a.*--classes"),
        (["a", "b", "a", "b", "c"], 'one sample.*: c.*--classes "a,b"'),
        ([None] * 5, "No sample has a class"),
    ],
)
def test_unusable_classes_are_refused_but_can_be_inspected(planted, labels, message):
    data = planted(5)
    data = replace(data, y=pd.Series(labels, data.X.index))
    assert findings(data)
    with pytest.raises(InputError, match=message):
        prepare(data)


def test_data_in_which_nothing_varies_are_refused(planted):
    data = planted()
    with pytest.raises(InputError, match="No gene varies"):
        prepare(replace(data, X=data.X * 0))


def test_the_command(tmp_path):
    record = json.loads(CliRunner().invoke(command, ["example:srbct", "--json"]).stdout)
    assert record["findings"][0]["samples"][:2] == ["EWS-T13", "TEST-21"]
    assert [record[key] for key in ("samples", "genes", "classes", "missing", "scale")] == [
        *(83, 2308, {"EWS": 29, "RMS": 25, "NB": 18, "BL": 11}, 0, "linear")
    ]
    (tmp_path / "odd.csv").write_text("sample,class,[bold]G1\n\x1b]0;x\x07,a,1\nb,b,\nc,a,2\n")
    shown = CliRunner().invoke(command, ["odd.csv"], color=True).stdout
    assert "[bold]G1" in shown
    assert all(line.isprintable() for line in shown.splitlines())


@pytest.mark.parametrize(("factor", "found"), [(2.0, True), (1.0, False)])
def test_a_brighter_class_is_reported(planted, factor, found):
    data = planted()
    X = (100 * 2**data.X).mul(np.where(data.y == "c0", factor, 1.0), axis=0)
    assert ("brightness-confounded" in findings(replace(data, X=X))) == found
