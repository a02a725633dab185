from pathlib import Path

import pytest
from click.testing import CliRunner

import genehive
from genehive.cli import app
from genehive.errors import InputError
from genehive.workflows.comparison import Comparison

STUDIES = sorted((Path(__file__).parents[4] / "studies").rglob("*.toml"))
TUNE = '[tune]\ndata = "example:srbct"\nmethod = "f-test"\n'
COMPARE = '[compare]\ndata = "example:srbct"\n'


def test_the_command_finds_the_data_and_the_files_seed(planted):
    data = planted()
    Path("cohorts").mkdir()
    data.X.assign(outcome=data.y).to_csv("cohorts/one.csv")
    lines = [
        "[compare]",
        'data = "one.csv"',
        'label_column = "outcome"',
        'methods = [{ name = "knn", method = "f-test", classifier = "knn" }, "f-test"]',
        'options = { "search.size" = 3 }',
        "seed = 7",
        "validate = false",
    ]
    Path("study.toml").write_text("\r\n".join(lines), encoding="utf-8-sig")
    arguments = ["study", "study.toml", "--data-folder", "cohorts", "--no-track", "--out", "out"]
    for more, seed in (([], 7), (["--seed", "0"], 0)):
        assert CliRunner().invoke(app, [*arguments, *more]).exit_code == 0
        panels = Comparison.open("out/compare").panels[["method", "seed", "genes"]]
        assert panels.to_numpy().tolist() == [["knn", seed, 3], ["f-test", seed, 3]]


def test_a_tuned_method_is_compared_on_its_tuning_data(planted):
    data = planted()
    data.X.assign(outcome=data.y).to_csv("one.csv")
    common = 'data = "one.csv"\nlabel_column = "outcome"\nfolds = 2\nrepeats = 1\n'
    Path("study.toml").write_text(
        f'[tune]\n{common}method = "f-test"\ntrials = 2\n'
        f'[compare]\n{common}methods = ["tuned", "f-test"]\n'
    )
    results = genehive.run_study("study.toml", track=False)
    compared = results["compare"].results[0]["held_out"]
    assert compared["samples"] == len(data.X)
    assert compared["balanced_accuracy"] == results["tune"].tuned["held_out"]["balanced_accuracy"]


def test_a_methods_gene_list_is_found_beside_the_study(planted):
    data = planted()
    Path("folder").mkdir()
    data.X.assign(outcome=data.y).to_csv("folder/one.csv")
    Path("folder/genes.txt").write_text("\n".join(data.X.columns[:3]))
    Path("folder/study.toml").write_text(
        '[compare]\ndata = "one.csv"\nlabel_column = ["outcome"]\nvalidate = false\n'
        'methods = [{ name = "published", signature = "genes.txt" }]'
    )
    result = genehive.run_study("folder/study.toml", track=False)["compare"]
    assert result.panels["genes"].tolist() == [3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "declares nothing"),
        ("[compare", "Cannot read the study file"),
        ("[comapre]", "Did you mean compare"),
        ("compare = 3", "must be a table"),
        (COMPARE, "has no methods"),
        (COMPARE + "methods = 3", "a name or a list"),
        (COMPARE + "methods = [3]", "must be a name, a file or a table"),
        (COMPARE + 'methods = ["tuned"]', "Unknown method"),
        (COMPARE + 'methods = [{ serch = "ga" }]', "Did you mean search"),
        (COMPARE + 'methods = "f-test"\nseads = 3', "Did you mean seeds"),
        (COMPARE + 'methods = "f-test"\nfolds = [1]', "folds must be"),
        (COMPARE + 'methods = "f-test"\npool = "no"', "true or false"),
        (COMPARE + 'methods = "f-test"\nknown_genes = 3', "Unknown key"),
        (TUNE + "space = 3", "must be a table"),
        (TUNE + 'space.search.size = "many"', "whole number"),
        (TUNE + COMPARE + 'methods = ["tuned", "mrmrr"]', "Did you mean mrmr"),
        (TUNE + '[compare]\ndata = "absent.csv"\nmethods = "tuned"', "absent.csv"),
    ],
)
def test_a_slip_anywhere_is_refused_before_anything_runs(text, message, tmp_path):
    Path("study.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        genehive.run_study("study.toml", track=False)
    assert [path.name for path in tmp_path.iterdir()] == ["study.toml"]


@pytest.mark.parametrize("file", STUDIES, ids=lambda file: file.name)
def test_the_shipped_studies_pass_their_checks(file, planted, monkeypatch):
    """With stand-ins for the public data, and stopping where the first fit would start."""
    seeds = {}

    def stand_in(path, **_):
        return planted(seed=seeds.setdefault(path, len(seeds)))

    def stop(message):
        if message.startswith(("Tuning", "Comparing")):
            raise KeyboardInterrupt

    monkeypatch.setattr("genehive.workflows.arguments.as_dataset", stand_in)
    monkeypatch.setattr("genehive.runs.preparing.load_resources", lambda *_: {})
    with pytest.raises(KeyboardInterrupt):
        genehive.run_study(file, track=False, status=stop)
