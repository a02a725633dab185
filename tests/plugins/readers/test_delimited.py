import bz2
import csv
import gzip
import io
import lzma
import re
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import genehive
from genehive.errors import InputError
from genehive_plugins.readers import delimited

ROWS = """\
sample,class,TSPAN6,TNMD,DPM1
007,tumour,1.5,-2,1300.25
P2,normal,0.25,,4
P3,tumour,3,7.125,-0.5
P4,normal,8,9,10
"""
COLUMNS = """\
gene,007,P2,P3,P4
class,tumour,normal,tumour,normal
TSPAN6,1.5,0.25,3,8
TNMD,-2,,7.125,9
DPM1,1300.25,4,-0.5,10
"""
VALUES = [[1.5, -2, 1300.25], [0.25, np.nan, 4], [3, 7.125, -0.5], [8, 9, 10]]


def read(text, name="data.csv", **options):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return genehive.read(name, **options)


def assert_clean(data):
    np.testing.assert_array_equal(data.X, VALUES)
    assert data.X.index.tolist() == ["007", "P2", "P3", "P4"]
    assert data.X.columns.tolist() == ["TSPAN6", "TNMD", "DPM1"]
    assert data.y.tolist() == ["tumour", "normal"] * 2


def european(text):
    return text.replace(",", ";").replace(".", ",")


def each_line(change):
    return lambda text: "".join(f"{change(line)}\n" for line in text.splitlines())


RESAVED = {
    "clean": str,
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "spaces": lambda text: text.replace(",,", ",NA,").replace(",", "  "),
    "decimal commas": european,
    "thousands points": lambda text: european(text).replace("1300", "1.300"),
    "thousands commas": lambda text: text.replace("1300.25", '"1,300.25"'),
    "thousands spaces": lambda text: european(text).replace("1300", "1\u00a0300"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "windows": lambda text: text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "title": lambda text: "Table S1. Expression, normalised\n\n" + text,
    "padded title": lambda text: "Table S1,,,,\n,,,,\n" + text,
    "export details": lambda text: "Exported:,2024-01-05\nBy:,lab\n" + text,
    "group names": lambda text: "About,,Values,,\n" + text,
    "comments": lambda text: "# a, b, c, d, e\n" + text.replace("\n", "\n# remark\n", 2),
    "commented header": lambda text: "#" + text,
    "sep line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "empty rows": lambda text: text.replace("\n", "\n\n,,,,\n  \n"),
    "footer": lambda text: text + "Values are as measured\n",
    "totals": lambda text: text + ("Total,,1,2,3\n" if text == ROWS else "Total,1,2,3,4\n"),
    "summaries": lambda text: text + ("Mean,,1,2,3\nSD,,1,2,3\n" if text == ROWS else "SD,1,2,3,4"),
    "a sum at the side": lambda text: text.replace("\n", ",,\n")[:-1] + "17\n",
    "trailing separator": each_line(lambda line: line + ","),
    "empty first column": each_line(lambda line: "," + line),
    "quote all": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "spaces around cells": lambda text: text.replace(",", " , "),
    "minus sign": lambda text: text.replace("-", "\u2212"),
    "exponents": lambda text: text.replace("1300.25", "+1.30025E+03"),
    "NA": lambda text: text.replace(",,", ",#N/A,"),
    "R's short header": lambda text: text.partition(",")[2],
    "R's header, comment": lambda text: text.partition(",")[2].replace("\n", "\n# remark\n", 1),
    "R's header, padded": lambda text: text.partition(",")[2].replace("\n", ",\n", 1),
    "R's header, trailing separator": lambda text: text.partition(",")[2].replace("\n", ",\n"),
    "empty corner, empty row": lambda text: "," + text.partition(",")[2].replace("\n", "\n\n"),
    "empty corner": lambda text: "," + text.partition(",")[2],
}


@pytest.mark.parametrize("text", [ROWS, COLUMNS], ids=["rows", "columns"])
@pytest.mark.parametrize("change", RESAVED)
def test_a_resaved_file_gives_the_clean_result(text, change):
    assert_clean(read(RESAVED[change](text)))


@pytest.fixture
def as_large(monkeypatch):
    monkeypatch.setattr(delimited, "_LARGE_FILE_BYTES", 0)
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 20)


@pytest.mark.parametrize("change", RESAVED)
def test_a_large_file_gives_the_same_result(as_large, change):
    assert_clean(read(RESAVED[change](ROWS)))


def test_a_large_file_is_read_bit_for_bit(as_large):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 19)) * 10.0 ** rng.integers(-3, 9, (200, 19))
    cells = [[f"{value:.{places}f}" for places, value in enumerate(row)] for row in values]
    cells[-1][:8] = ["-0", ".5", "5.", "1e3", "+2", "999999999999999", "9" * 25, "0.1 "]
    header = ",".join(["sample", *(f"g{place}" for place in range(19))])
    data = read("\n".join([header, *(f"0{at},{','.join(row)}" for at, row in enumerate(cells))]))
    expected = np.array([list(map(float, row)) for row in cells])
    assert data.X.to_numpy().tobytes() == expected.tobytes()
    assert data.X.index[-1] == "0199"


@pytest.mark.parametrize(
    ("cell", "message"),
    [("1.2.3", "'1.2.3' at P3, column TNMD"), ("7,1", "6 cells"), ("7\n", "4 cells")],
)
def test_a_large_file_is_refused_alike(as_large, cell, message):
    with pytest.raises(InputError, match=message):
        read(ROWS.replace("7.125", cell))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Tumör", "µg à 5 °C", "Ã"])
def test_the_encodings_that_excel_writes(name, encoding):
    assert read(ROWS.replace("tumour", name).encode(encoding)).y.iloc[0] == name


@pytest.mark.parametrize("genes", ["A1BG A2M TP53 MYC", "ENSG000001 ENSG000002 ENSG000003 x"])
def test_a_first_row_of_counts_is_no_header(genes):
    rows = [f"{gene}\t{at + 9}\t{at + 4}\t{at + 7}\n" for at, gene in enumerate(genes.split())]
    data = read("".join(rows) + "__no_feature\t5\t5\t5\n")
    assert data.X.columns.tolist() == genes.split()
    assert data.X.iloc[:, 0].to_dict() == {"s1": 9, "s2": 4, "s3": 7}
    assert read("Protein\t9\t4\t7\n" + "".join(rows)).X.index.tolist() == ["9", "4", "7"]


def test_the_genes_are_named_by_the_column_that_identifies_them():
    data = read("Kind,Name,GSM1,GSM2\nx,CD3E,1,2\nx,CD19,3,4\ny,TUBB,5,6\nx,IL6,7,8\n")
    assert data.X.columns.tolist() == ["CD3E", "CD19", "TUBB", "IL6"]


@pytest.mark.parametrize("file", ["Aligned.sortedByCoord.out.bam", "accepted_hits.bam"])
@pytest.mark.parametrize("in_sheet", ["{}", "star/{}/FILE"])
def test_samples_are_named_by_the_part_of_a_path_that_differs(file, in_sheet):
    sheet = {in_sheet.format(name).replace("FILE", file): name.lower() for name in "BA"}
    data = read(f"Geneid,star/A/{file},star/B/{file}\nG1,1,2\n", labels=sheet)
    assert data.y.to_dict() == {"A": "a", "B": "b"}


def tarred(data):
    buffer, member = io.BytesIO(), tarfile.TarInfo("data.csv")
    member.size = len(data)
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def test_a_tar_archive_of_one_file():
    assert_clean(read(tarred(ROWS.encode()), "data.txt.tgz"))
    with pytest.raises(InputError, match="cannot be read"):
        read(tarred(ROWS.encode())[:90], "data.tgz")


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.csv", data)
    return buffer.getvalue()


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zip": zipped}


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed(suffix):
    packed = PACKERS[suffix](ROWS.encode())
    assert_clean(read(packed, f"data.csv.{suffix}"))
    with pytest.raises(InputError, match="cannot be read"):
        read(packed[:-20], f"cut.csv.{suffix}")


def test_the_content_outranks_the_suffix():
    assert_clean(read(ROWS, "unpacked.csv.gz"))
    assert_clean(read(gzip.compress(ROWS.encode()), "packed.csv"))
    assert_clean(read(ROWS.replace(",", "\t"), "text.xls"))
    assert_clean(read(COLUMNS.replace(",", "\t"), "plain.tab"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ROWS.replace("7.125", "high"), "'high' at P3, column TNMD"),
        (COLUMNS.replace("7.125", "<0.1"), "'<0.1' at TNMD, column P3"),
        (re.sub(r"(?m)([\d.]+)(?<!DPM1)$", r"\1%", ROWS), "'1300.25%' at 007, column DPM1"),
        (ROWS.replace("7.125", "-Inf"), "TNMD in P3 is infinite"),
        (ROWS.replace("7.125", "1e999"), "TNMD in P3 is infinite"),
        (ROWS[:-6], "'P4' has 3 cells, but the header has 5"),
        (ROWS.replace("7.125", "7,125"), "'P3' has 6 cells"),
        (ROWS.replace("P3", '"P3'), "never closed"),
        (ROWS.replace("P3", "P2"), "repeated: P2"),
        (ROWS.encode() + b"P5,\x81,1,2,3\n", "unknown encoding"),
        (b"\x89HDF\r\n", "HDF5"),
        ("%%MatrixMarket matrix coordinate\n", "Name the folder"),
        ("P1,1.5,2.5,3\nP2,3,4,5\n", "--samples-in"),
        ("GSM1,1.5,2.5,3\nGSM2,3,4,5\n", "Add a header row"),
        (bytes(100), "No reader knows"),
        ("", "no table"),
        (ROWS.partition("\n")[0], "no rows"),
        ("1.5,2.5,0.1\n3,4,5\n", "Add a header row"),
        ("id,a,b\nc,1,2\nd,3,4\n", "--samples-in rows or --samples-in columns"),
        ("gene\ta\tb\nc\t1,200\t35\nd\t7\t4,100\n", "--decimal point or --decimal comma"),
        ("gene\ta\tb\nc\t1.200\t35\nd\t7\t4.100\n", "--decimal point or --decimal comma"),
        ("gene;a;b\nc;1.200;3.500\nd;7.000;4.100\n", "--decimal point or --decimal comma"),
        ("gene\ta\tb\nc\t1,200\t350,000\n", "--decimal point or --decimal comma"),
        ('gene\ttitle\ta\nc\t"5 end\t1\nd\tx\t2\ne\t3 end"\t3\n', "'c' has a quote"),
        ("gene,sample,count\nA,a,1\nA,b,2\nB,a,3\nB,b,4\n", "long table"),
        ("<!DOCTYPE html>\n<html lang=en>\n", "web page"),
        ("version https://git-lfs.github.com/spec/v1\nsize 12\n", "git lfs pull"),
        ('[{"sample": "a", "G1": 1}]', "JSON"),
        ("gene,baseMean,log2FoldChange,pvalue,padj\nA,1,2,0.1,0.2\n", "table of results"),
        ("sample,class\na,x\nb,y\n", "--labels"),
    ],
)
def test_refusals_name_the_cause_in_one_line(content, message):
    with pytest.raises(InputError, match=re.escape(message)) as refusal:
        read(content)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(("decimal", "value"), [("point", 1200), ("comma", 1.2)])
def test_decimal_settles_an_unclear_mark(decimal, value):
    data = read("gene\ta\tb\nc\t1,200\t35\nd\t7\t4,100\n", decimal=decimal)
    assert data.X.loc["a", "c"] == value


def test_a_mark_that_first_shows_late_is_not_guessed(monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 1)
    with pytest.raises(InputError, match="--decimal"):
        read("gene\ta\tb\nc\t0\t0\nd\t7\t4,100\n")


@settings(max_examples=80, deadline=None, derandomize=True, database=None)
@given(
    values=arrays(
        float,
        st.tuples(st.integers(2, 6), st.integers(2, 6)),
        elements=st.floats(allow_infinity=False),
    ),
    ending=st.text(",;\t\"'#\nxé ", max_size=4),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    turned=st.booleans(),
    block=st.sampled_from([1, 60, 10_000]),
)
def test_what_pandas_writes_comes_back_bit_for_bit(
    values, ending, separator, quoting, turned, block
):
    samples, genes = (
        [f"{letter}{at}{ending}z" for at in range(count)]
        for letter, count in zip("pg", values.shape, strict=True)
    )
    frame = pd.DataFrame(values, pd.Index(samples, name="sample"), pd.Index(genes, name="gene"))
    text = (frame.T if turned else frame).to_csv(sep=separator, quoting=quoting)
    if np.isnan(values).all(axis=1).any():
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_BLOCK_CHARACTERS", block)
        data = read(text, decimal="point")
    np.testing.assert_array_equal(data.X, values)
    assert data.X.index.tolist() == [" ".join(name.split()) for name in samples]
    assert data.X.columns.tolist() == [" ".join(name.split()) for name in genes]
