from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import genehive
from genehive.errors import InputError

FIRST = pd.DataFrame({"TP53": [7.5, 8.5], "MYC": [3.25, 4], "EGFR": [1, 2.5]}, ["a", "b"])
SECOND = pd.DataFrame({"KRAS": [0.5, 1], "myc": [9, 2.5], "TP53": [6, 5.5]}, ["c", "d"])


def test_cohorts_are_stacked_on_their_shared_genes():
    data = genehive.read([FIRST, SECOND], [["Tumour", "Normal"], ["normal", "Tumour "]])
    assert data.X.to_dict("list") == {"TP53": [7.5, 8.5, 6, 5.5], "MYC": [3.25, 4, 9, 2.5]}
    assert data.y.tolist() == ["Tumour", "Normal", "Normal", "Tumour"]
    assert data.training().cohorts.tolist() == [0, 0, 1, 1]
    assert data.take_samples(np.arange(4) > 0).cohorts.tolist() == ["cohort 1", *["cohort 2"] * 2]
    assert not data.made_logarithms


def test_files_are_named_apart_and_may_share_one_sheet():
    paths = [Path(folder, "values.csv") for folder in ("north", "south")]
    for path, frame in zip(paths, (FIRST, SECOND), strict=True):
        path.parent.mkdir()
        frame.to_csv(path, index_label="sample")
    Path("sheet.csv").write_text("sample,class\nd,x\nc,y\nb,x\na,y\n")
    data = genehive.read(paths, ["sheet.csv"])
    assert data.cohorts.tolist() == ["north", "north", "south", "south"]
    assert data.y.tolist() == list("yxyx")
    assert genehive.read(paths[:1], ["sheet.csv"]).checksum == (
        genehive.read(paths[0], "sheet.csv").checksum
    )
    for given, options, message in [
        (paths, {"labels": ["sheet.csv"] * 3}, "--labels is given 3 times, for 2 cohorts"),
        (paths, {"labels": ["sheet.csv", None]}, "no classes for south"),
        (paths, {"labels": "sheet.csv", "label_column": ["class", "kind"]}, "^south: Unknown col"),
        ([FIRST, FIRST + 1], {"labels": "sheet.csv"}, "one sheet cannot label them all"),
        (paths[:1], {"labels": ["lost.cls"]}, "No such file"),
        ([paths[0], paths[0]], {}, "given twice"),
        ([FIRST, SECOND[["KRAS"]]], {}, "No gene is in every cohort"),
    ]:
        with pytest.raises(InputError, match=message):
            genehive.read(given, **options)


def test_probes_are_collapsed_to_symbols():
    probes = pd.DataFrame({"1_at": [1.5, 9], "2_at": [4, 2.5], "3_at": [7, 7.5], "4_at": [0.5, 1]})
    symbols = {"1_at": "TP53", "2_at": "TP53", "3_at": "MYC"}
    expected = {"TP53": [4, 9, 7.5, 8.5], "MYC": [7, 7.5, 3.25, 4]}
    assert genehive.read([probes, FIRST], annotation=[symbols, None]).X.to_dict("list") == expected
    turned = genehive.read([FIRST, probes], annotation=[None, symbols])
    assert turned.X.iloc[[2, 3, 0, 1]].to_dict("list") == expected
    same_platform = genehive.read([probes, probes + 1], annotation=[symbols, None])
    assert same_platform.X.columns.equals(probes.columns)
    assert same_platform.symbols.to_dict() == symbols


def test_unlike_values_share_one_scale_on_which_more_is_higher():
    counts = pd.DataFrame({"TP53": [0, 1023], "MYC": [7, 255]})
    ct = pd.DataFrame({"TP53": ["Undetermined", 21.5], "MYC": [30, 25]})
    data = genehive.read([counts, ct, FIRST], values=["counts", "ct", "log"])
    assert data.X["TP53"].tolist() == [0, 10, -40, -21.5, 7.5, 8.5]
    assert np.argwhere(data.undetected).tolist() == [[2, 0]]
    assert (data.values.kind, data.made_logarithms) == ("log", True)
    alike = genehive.read([counts, counts * 2], values="counts")
    assert (alike.values.kind, alike.X["MYC"].tolist()) == ("counts", [7, 255, 14, 510])


def test_equal_names_in_two_cohorts_are_kept_apart():
    first = FIRST.assign(patient=["p", "p"], Sex=["F", "M"])
    second = FIRST.assign(patient=["p", "q"], sex=["m", "M"])
    data = genehive.read([first, second], group_column="patient", covariates="sex")
    assert data.X.index.tolist() == ["cohort 1:a", "cohort 1:b", "cohort 2:a", "cohort 2:b"]
    assert data.training().groups.tolist() == [0, 0, 1, 2]
    assert data.covariates["Sex=F"].tolist() == [1, 0, 0, 0]


def test_datasets_bring_their_survival_and_covariates():
    options = {"time_column": "t", "event_column": "e", "covariates": "arm"}
    first = genehive.read(FIRST.assign(t=[1, 2], e=[1, 0], arm=["x", "y"]), **options)
    second = genehive.read(SECOND.assign(t=[3, 4], e=["alive", "dead"], arm=["y", "z"]), **options)
    data = genehive.read([first, second])
    assert data.truth.tolist() == [(True, 1, 0), (False, 2, 0), (False, 3, 1), (True, 4, 1)]
    assert data.covariates.to_dict("list") == {"arm=x": [1, 0, 0, 0], "arm=z": [0, 0, 0, 1]}


def test_a_cohort_without_batches_is_one_batch():
    first = genehive.read(FIRST.assign(run=[1, 2]), batch_column="run")
    batches = genehive.read([first, SECOND]).batches
    assert batches.tolist() == ["cohort 1:1", "cohort 1:2", "cohort 2", "cohort 2"]
