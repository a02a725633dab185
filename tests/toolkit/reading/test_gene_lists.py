from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import genehive
from genehive.errors import InputError
from genehive.reading.gene_lists import find_genes

SYMBOLS = {"1_at": "TP53", "2_at": "MYC", "3_at": "TP53", "4_at": "EGFR"}


@pytest.fixture
def data():
    values = np.random.default_rng(0).normal(8, 1, (4, 4))
    return genehive.read(pd.DataFrame(values, columns=list(SYMBOLS)), annotation=SYMBOLS)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.txt", "MYC\nTP53\n"),
        ("list", "\ufeffmyc\r\n\r\nTp53"),
        ("list.txt", "MYC, TP53\n"),
        ("list.txt", "2_at 1_at 3_at"),
        ("list.csv", '"gene"\n"MYC"\n"TP53"\n'),
        ("list.csv", "My signature\nMYC\nTP53\n"),
        ("list.grp", "# from a paper\nMYC\nTP53\n"),
        ("sets.gmt", "EGFR\tna\tMYC\nother\tna\tTP53\tMYC\n"),
        ("weights.tsv", "MYC\t0.5\nTP53\t-1\n"),
        ("panel.csv", "rank,gene,weight\n1,MYC,0.5\n2,TP53,-1\n"),
        ("other.chip", "Probe Set ID\tGene Symbol\tGene Title\n7_at\tMYC\tx\n8_at\tTP53\ty\n"),
        ("across.csv", "sample,class,MYC,TP53\ns1,a,1.5,2\ns2,b,3,4\n"),
        ("down.csv", "gene,s1,s2\nMYC,1.5,2\nTP53,3,4\n"),
        ("data.gct", "#1.2\n2\t2\nName\tDescription\ts1\ts2\nMYC\tna\t1\t2\nTP53\tna\t3\t4\n"),
    ],
)
def test_files_of_genes(data, name, text):
    Path(name).write_text(text, "utf-8")
    assert find_genes([name], data, "--include") == ["2_at", "1_at", "3_at"]


@pytest.mark.parametrize("header", [True, False])
def test_a_spreadsheet_of_one_column(data, header):
    pd.DataFrame({"Gene symbol": ["MYC", "EGFR"]}).to_excel("list.xlsx", index=False, header=header)
    assert find_genes("list.xlsx", data, "--include") == ["2_at", "4_at"]


def test_names_and_files_mix_and_all_absent_genes_are_named(data):
    absent = [f"GONE{at}" for at in range(12)]
    Path("list.txt").write_text("\n".join([*absent, "MYC"]))
    with pytest.raises(
        InputError, match=f"lack 12 of the 14 genes of --exclude: {', '.join(absent)}"
    ):
        find_genes(["list.txt", "4_at"], data, "--exclude")
    assert find_genes(["list.txt", "4_at"], data, "--exclude", absent_ok=True) == ["2_at", "4_at"]
    assert find_genes((), data, "--include") == []


@pytest.mark.parametrize(
    ("given", "message"),
    [("lost.txt", "No such file"), ("empty.txt", "names no genes"), ("TP35", "Did you mean TP53")],
)
def test_refusals(data, given, message):
    Path("empty.txt").touch()
    with pytest.raises(InputError, match=message):
        find_genes(given, data, "--include")


def test_candidates_keep_the_kind_of_values_and_count_the_absent():
    counts = pd.DataFrame({"RARE": [0, 1, 2, 0], "FEW": [3, 0, 1, 1], "MANY": [900, 5000, 70, 0]})
    data = genehive.read(counts, candidates=["FEW", "RARE", "GONE"])
    assert (data.X.columns.tolist(), data.values.kind) == (["RARE", "FEW"], "counts")
    assert "1 of the 3 candidates were not found: GONE" in data.notes[-1]
    assert genehive.read(counts, candidates=data).X.equals(data.X)
    assert genehive.read(counts, candidates=data.X).X.equals(data.X)


def test_another_platform_s_probes_are_no_candidates(planted):
    data = planted(genes=200)
    with pytest.raises(InputError, match=r"have 2 of the 202 candidates.*--annotation"):
        genehive.read(data, candidates=["g0", "g1", *(f"{at}_at" for at in range(200))])
