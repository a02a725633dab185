import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

import genehive
from genehive import InputError
from genehive.registry import registry

CLASSIFIERS = [spec for spec in registry().components("classifier") if spec.serves("classes")]


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "run" / "model")
    return tmp_path / "run" / "model"


def edit(folder, old, new):
    path = folder / "model.json"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("spec", CLASSIFIERS, ids=lambda spec: spec.name)
def test_built_in_models_are_plain_data_and_come_back_whole(arrays, train, spec):
    model, _ = train(arrays(classes=3), classifier=spec.name, preprocess="quantile,log,zscore")
    model.save("run/model")
    new = arrays(12, seed=1, classes=3).X
    assert_frame_equal(genehive.load("run").predict(new), model.predict(new), check_exact=True)
    assert "skops" not in Path("run/model/model.json").read_text()


def test_the_genes_and_their_uses_are_listed(model, saved):
    genes = pd.read_csv(saved / "genes.csv")
    assert set(genes["use"]) == {"panel", "optional"}
    assert genes.loc[genes["use"] == "panel", "gene"].tolist() == model.required_genes


def test_an_outside_estimator_goes_through_skops(arrays, train, cohort):
    model, fitted = train(arrays(), classifier=QuadraticDiscriminantAnalysis())
    model.save("model")
    calls = genehive.load("model").predict(cohort.X)
    np.testing.assert_allclose(calls.iloc[:, 2:], fitted.predict(cohort.training()).answers.scores)


def test_unvetted_code_loads_only_on_trust(arrays, train, cohort, tmp_path, monkeypatch):
    source = "import sklearn.naive_bayes as nb\nclass Mine(nb.BernoulliNB): pass\n"
    (tmp_path / "own_estimator.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    model, _ = train(arrays(), classifier="own_estimator:Mine")
    model.save("model")
    with pytest.raises(InputError, match=r"--trust own_estimator\.Mine"):
        genehive.load("model")
    trusted = genehive.load("model", trust="own_estimator.Mine")
    assert_frame_equal(trusted.predict(cohort.X), model.predict(cohort.X))


def test_a_newer_format_is_refused(saved):
    edit(saved, '"format": 3', '"format": 4')
    with pytest.raises(InputError, match=r"format 4.*Upgrade genehive"):
        genehive.load(saved)


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "arrays.npz").unlink(),
        lambda folder: (folder / "arrays.npz").write_bytes(b""),
        lambda folder: (folder / "arrays.npz").write_bytes(b"PK\x03\x04 cut short"),
        lambda folder: np.savez(folder / "arrays.npz", **{"0": np.array([{}])}),
        lambda folder: (folder / "model.json").write_text('{"format": 1, "mod'),
        lambda folder: (folder / "model.json").write_text("[]"),
        lambda folder: edit(folder, '"Pairwise"', '"pathlib.Path"'),
        lambda folder: edit(folder, '"g20",', ""),
    ],
)
def test_damage_is_named(saved, damage):
    damage(saved)
    with pytest.raises(InputError, match="is damaged"):
        genehive.load(saved.parent)


def test_another_runs_numbers_are_refused(saved, arrays, train):
    train(arrays(seed=5))[0].save("other")
    shutil.copy("other/arrays.npz", saved)
    with pytest.raises(InputError, match="not the one that was saved with it"):
        genehive.load(saved)


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="There is no model"):
        genehive.load(tmp_path)


HERE = Path(__file__).parent
RELEASED = ("0.1.0-last/floor-hedge", "0.2.0/run", "0.2.0/outside")
STORED = [
    *sorted(HERE.glob("format-*/*/")),
    *(HERE.parents[1] / "stored" / at for at in (*RELEASED, "0.3.0/run", "0.3.0/adapted")),
]


def new_samples(folder):
    return next(each for each in folder.parent.glob("*.csv") if each.stem in ("cohort", "new"))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("folder", STORED, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_every_format_still_gives_its_calls(folder):
    """Users have models like these. If this fails, mend the code and not the files."""
    model = genehive.load(folder)
    calls = model.predict(new_samples(folder))
    model.save("again")
    assert_frame_equal(genehive.load("again").predict(new_samples(folder)), calls)
    expected = pd.read_csv(folder / "calls.csv", index_col="sample")
    if folder.name == "svm":
        # Eleven times as bright as the training samples. It used to be normalised to them.
        assert "another scale" in calls.loc["s36", "reason"]
        calls, expected = calls.drop("s36"), expected.drop("s36")
    assert calls["call"].tolist() == expected["call"].fillna("").tolist()
    assert_frame_equal(calls.iloc[:, 2:], expected.iloc[:, 2:], rtol=1e-6, check_index_type=False)


def test_a_stored_survival_model_still_gives_its_risks():
    folder = HERE.parents[1] / "stored" / "0.3.0" / "survival"
    risks = genehive.load(folder).predict(new_samples(folder))
    expected = pd.read_csv(folder / "calls.csv", index_col="sample")
    assert risks["risk"].tolist() == pytest.approx(expected["risk"].tolist())
    assert risks["risk_group"].tolist() == expected["risk_group"].tolist()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_old_models_further_genes_show_the_sign():
    folder = HERE.parents[1] / "stored" / "0.1.0-last" / "floor-hedge"
    model = genehive.load(folder)
    X = model.read_cohort(new_samples(folder)).X
    mirrored = 2 * X[model.panel].median(axis=None) - X
    mirrored[model.panel] = X[model.panel]
    with pytest.raises(InputError, match="upside down"):
        model.predict(mirrored)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", RELEASED)
def test_an_old_model_gives_no_other_call_on_another_scale(name):
    folder = HERE.parents[1] / "stored" / name
    model = genehive.load(folder)
    X = model.read_cohort(new_samples(folder)).X
    usual, shifted = (model.predict(each)["call"] for each in (X, X - 6))
    assert ((shifted == usual) | (shifted == "")).all()
