import numpy as np
import pandas as pd
import pytest

from genehive.reading.matching import date_like, match_genes


@pytest.mark.parametrize(
    ("wanted", "offered", "places"),
    [
        ("ENSG01.5 ENSG02 ENSG03.1", "ENSG03.2 ENSG02.7 ENSG01", [2, 1, 0]),
        ("ENSG01.5 ENSG01.5_PAR_Y", "ENSG01.6_PAR_Y ENSG01.6", [1, 0]),
        ("HLA-A 1007_s_at NKX2-1", "NKX2.1 X1007_s_at HLA.A", [2, 1, 0]),
        ("HLA.A X1007_s_at", "1007_s_at HLA-A", [1, 0]),
        ("Tp53 hla-a NM_01.2", "NM_01.3 HLA.A TP53", [2, 1, 0]),
        ("Cad cad", "cad Cad", [1, 0]),
        ("Cad cad ACTB", "cad ACTB", [-1, 0, 1]),
        ("HLA-A", "hla-a HLA.A", [1]),
        ("AC004.1 XIST ACTB CD4", "AC004.2 IST ACTB CD4", [-1, -1, 2, 3]),
    ],
)
def test_spellings(wanted, offered, places):
    assert match_genes(wanted.split(), offered.split()).places.tolist() == places


@pytest.mark.parametrize(
    ("wanted", "offered", "message"),
    [
        ("ENSG01", "ENSG01.1 ENSG01.2", "ambiguous: ENSG01 fits ENSG01.1 and ENSG01.2"),
        ("CAD", "cad Cad", "ambiguous: CAD fits cad and Cad"),
        ("Cad cad", "CAD", "ambiguous"),
        ("A A__2 A__3", "A A__2", "ambiguous: A fits A and A__2"),
        ("SEPT2", "2-Sep ACTB", "into dates (2-Sep)"),
        ("1-Mar", "MARCH1 ACTB", "into dates (1-Mar)"),
    ],
)
def test_causes(wanted, offered, message):
    matches = match_genes(wanted.split(), offered.split(), any_probe=True)
    assert matches.absent == wanted.split()
    assert message in matches.why_absent()


def test_no_cause_is_invented():
    assert match_genes(["TP53"], ["2-Sep"]).why_absent() == ""
    assert date_like(["44621", "7157", "1956"]) == []


def test_symbols_are_used_on_another_platform_only():
    ours = {"a": "TP53", "b": "ESR1", "c": "MYC"}
    theirs = pd.Series({"p": "Tp53", "q": "X /// TP53", "r": None})
    values = np.array([[1.0, 5, 0, 7], [4, 2, 0, 8]])
    matches = match_genes("abc", [*"pqr", "ESR1"], wanted_symbols=ours, offered_symbols=theirs)
    np.testing.assert_array_equal(matches.take(values), [[5, 7, np.nan], [4, 8, np.nan]])
    assert matches.by_symbol
    same = match_genes("abc", "pbc", wanted_symbols=ours, offered_symbols=theirs)
    assert same.absent == ["a"]
    listed = match_genes(["r", "TP53"], "pqr", offered_symbols=theirs, any_probe=True)
    assert listed.all_places.tolist() == [2, 0, 1]


def test_a_symbol_after_an_ensembl_id_is_passed_over():
    offered = ["ENSG01.4_TP53", "ENSG02|HLA-A", "ENSG03.1_PAR_Y", "ENSG03.1"]
    assert match_genes(["ENSG02.1", "ENSG01", "ENSG03"], offered).places.tolist() == [1, 0, 3]
