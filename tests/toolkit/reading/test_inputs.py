from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import genehive
from genehive.errors import InputError
from genehive.reading import Clues
from genehive.reading.inputs import read_matrix


def saved(frame, turned):
    (frame.T if turned else frame).to_csv("data.csv")
    return Path("data.csv")


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("+ - + NA", ["+", "-", "+", None]),
        ("WT null missense null", ["WT", "null", "missense", "null"]),
        ("a - b NULL", ["a", None, "b", None]),
        ("ND HFD ND HFD", ["ND", "HFD", "ND", "HFD"]),
    ],
)
def test_classes_that_look_like_gaps(labels, expected, turned):
    columns = {"class": labels.split(), "TP53": [1.5, "-", 2, 3], "ACTB": ["null", 4, 5, 6]}
    data = genehive.read(saved(pd.DataFrame(columns, list("abcd")), turned))
    assert data.y.tolist() == expected
    np.testing.assert_array_equal(data.X.T, [[1.5, np.nan, 2, 3], [np.nan, 4, 5, 6]])


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("word", ["Undetermined", "ND", "n.d.", "<LOD", "< LOQ", "No Ct", ">40"])
def test_undetected_values_are_marked(word, turned):
    columns = {"MYC": [word] * 3, "TP53": [word, word, 31.5], "ACTB": [word, None, 20.5]}
    matrix, _ = read_matrix(saved(pd.DataFrame(columns, list("abc")), turned), Clues())
    assert (list(matrix.samples), list(matrix.genes)) == (list("abc"), list(columns))
    assert matrix.undetected.tolist() == [[1, 1, 1], [1, 1, 0], [1, 0, 0]]
    assert np.isnan(matrix.values).sum() == 7


@pytest.mark.parametrize("on_disk", [False, True])
def test_anndata_and_its_layers(on_disk):
    anndata = pytest.importorskip("anndata")
    from scipy.sparse import csr_matrix

    counts = np.arange(12.0).reshape(4, 3)
    data = anndata.AnnData(
        np.log1p(counts),
        obs=pd.DataFrame({"class": list("xyxy")}, list("abcd")),
        var=pd.DataFrame(index=["G1", "G2", "G3"]),
        layers={"counts": csr_matrix(counts)},
    )
    data.raw = data
    data = data[:, :2].copy()
    if on_disk:
        data.write_h5ad("data.h5ad")
        data = "data.h5ad"
    assert genehive.read(data).y.to_dict() == dict(zip("abcd", "xyxy", strict=True))
    np.testing.assert_array_equal(genehive.read(data).X, np.log1p(counts[:, :2]))
    np.testing.assert_array_equal(genehive.read(data, layer="counts").X, counts[:, :2])
    assert genehive.read(data, layer="raw").X.columns.tolist() == ["G1", "G2", "G3"]
    with pytest.raises(InputError, match="Did you mean counts"):
        genehive.read(data, layer="count")


def test_genes_without_names_are_not_matched_to_other_places():
    pd.DataFrame(np.random.default_rng(0).random((30, 2)), columns=["GSM1", "GSM2"]).to_csv(
        "data.csv", index=False
    )
    genes = genehive.read("data.csv").X.columns.tolist()
    assert genehive.read("data.csv", known_genes=genes).X.shape == (2, 30)
    with pytest.raises(InputError, match="30 genes without names, where 31"):
        genehive.read("data.csv", known_genes=[*genes, "g31"])


def test_a_layer_that_a_plain_table_cannot_have_is_mentioned(planted):
    planted().X.to_csv("plain.csv")
    for data in ("plain.csv", planted().X):
        assert any("--layer tpm was not" in note for note in genehive.read(data, layer="tpm").notes)
