import random
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse
from scipy.io import savemat

import genehive
from genehive.errors import InputError
from genehive.inspection import inspect

VALUES = np.array([[1.5, 0, 3], [4, 5.25, 0], [0, 8, 9.5], [10.5, 11, 12]])
CLASSES = ["ALL", "AML", "ALL", "AML"]
SAMPLES, GENES = ["a", "b", "c", "d"], ["G1", "G2", "G3"]
FRAME = pd.DataFrame(VALUES, pd.Index(SAMPLES, name="sample"), GENES)
LABELLED = FRAME.assign(**{"class": CLASSES})
BODY = FRAME.T.to_csv(sep="\t", header=False, lineterminator="\n")

TEXTS = {
    "dense.arff": """% remark
@relation r
@attribute 'patient name' string
@attribute 'G1' real
@ATTRIBUTE "G2" NUMERIC
@attribute G3 numeric
@attribute leukaemia {ALL, AML}
@data
'Doe, J', 1.5, 0, 3, ALL
b,4,5.25,0,'AML'
% remark
c,0,8,9.5,ALL
d,10.5,11,12,AML
""",
    "sparse.arff": """@relation r
@attribute class {ALL,AML}
@attribute G1 real
@attribute G2 real
@attribute G3 real
@data
{1 1.5, 3 3}
{0 AML, 1 4, 2 5.25}
{2 8, 3 9.5}
{0 AML, 1 10.5, 2 11, 3 12}
""",
    "orange.tab": "kind\tG1\tG2\tG3\tdose\nd\tc\tc\tc\tc\nclass\t\t\t\tmeta\n"
    "ALL\t1.5\t0\t3\t7\nAML\t4\t5.25\t0\t7\nALL\t0\t8\t9.5\t8\nAML\t10.5\t11\t12\t9\n",
    "new.gct": "#1.3\n3\t4\t1\t2\nid\tquality\ta\tb\tc\td\nkind\tna\tALL\tAML\tALL\tAML\n"
    "dose\tna\t1\t2\t3\t4\n"
    + BODY.replace("G1\t", "G1\t7\t").replace("G2\t", "G2\t8\t").replace("G3\t", "G3\t8\t"),
    "series.txt": '!Series_title\t"t"\n!Sample_title\t"w"\t"x"\t"y"\t"z"\n'
    '!Sample_geo_accession\t"a"\t"b"\t"c"\t"d"\n'
    '!Sample_characteristics_ch1\t"diagnosis: ALL"\t"age: 3"\t"diagnosis: ALL"\t"diagnosis: AML"\n'
    '!Sample_characteristics_ch1\t"age: 9"\t"diagnosis: AML"\t""\t"age: 5"\n'
    f'!series_matrix_table_begin\n"ID_REF"\t"a"\t"b"\t"c"\t"d"\n{BODY}!series_matrix_table_end\n',
    "family.soft": "^SERIES = GSE1\n"
    + "".join(
        f"^SAMPLE = {sample}\n!Sample_characteristics_ch1 = diagnosis: {row.pop('class')}\n"
        "!sample_table_begin\nID_REF\tVALUE\tABS_CALL\n"
        + "".join(f"{gene}\t{row[gene]}\tP\n" for gene in (GENES if sample == "a" else GENES[::-1]))
        + "!sample_table_end\n"
        for sample, row in LABELLED.to_dict("index").items()
    ),
    "table.csv": LABELLED.to_csv(),
}


def write(name, text):
    Path(name).write_text(text, "utf-8")
    return name


def assert_read(data, classes=CLASSES, genes=GENES):
    np.testing.assert_array_equal(data.X, VALUES)
    assert data.X.columns.tolist() == genes
    assert data.y.tolist() == classes


@pytest.mark.parametrize("name", TEXTS)
def test_text_formats(name):
    assert_read(genehive.read(write(name, TEXTS[name])))


@pytest.mark.parametrize("name", TEXTS)
def test_damage_gives_a_result_or_our_own_error(name):
    rng = random.Random(0)
    for _ in range(60):
        text = TEXTS[name]
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text = (
                text[:at]
                + rng.choice(["", *"\t\n,\"'{#!^9-x\0"])
                + text[at + rng.choice([0, 1, 9]) :]
            )
        try:
            sentences = [
                finding.message for finding in inspect(genehive.read(write(name, text))).findings
            ]
        except InputError as error:
            sentences = [str(error)]
        assert all(sentence.isprintable() for sentence in sentences)


@pytest.mark.parametrize("name", ["new.gct", "series.txt", "family.soft"])
def test_a_file_cut_at_a_line_end_is_refused(name):
    with pytest.raises(InputError, match=r"promises 3 genes|ends inside a table"):
        genehive.read(write(name, "".join(TEXTS[name].splitlines(True)[:-1])))


def test_a_samples_name_is_tidied_before_it_is_shown():
    text = TEXTS["family.soft"].replace("= b", "= \x1b[31mb").replace("4.0", "low")
    with pytest.raises(InputError, match="numbers of b: 'low'"):
        genehive.read(write("family.soft", text))


def test_a_series_matrix_without_values_labels_a_table_of_counts():
    write("series.txt", TEXTS["series.txt"].replace(BODY, ""))
    with pytest.raises(InputError, match="--labels"):
        genehive.read("series.txt")
    FRAME.set_axis(list("wxyz")).iloc[::-1].T.to_csv("counts.csv")
    assert genehive.read("counts.csv", "series.txt").y.to_dict() == dict(
        zip("wxyz", CLASSES, strict=True)
    )


@pytest.mark.parametrize("labels", ["0 1 0 1", "ALL AML ALL AML", "1 2 1 2", "x y x y"])
def test_the_cls_file_beside_a_gct(labels):
    write("old.cls", f"4 2 1\n# ALL AML\n{labels}\n")
    body = BODY.replace("\t", "\tna\t", 1).replace("G2\t", "G2\tna\t").replace("G3\t", "G3\tna\t")
    assert_read(
        genehive.read(write("old.gct", f"#1.2\n3\t4\nName\tDescription\ta\tb\tc\td\n{body}"))
    )


def test_a_cls_file_must_fit():
    with pytest.raises(InputError, match="3 labels for 4 samples"):
        genehive.read(write("t.csv", FRAME.to_csv()), write("t.cls", "3 2 1\n# A B\n0 1 0\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("4 2 1\n#MUT WT\n1 1 0 0\n", "GSEA takes MUT.*disagree"),
        ("#numeric\n#dose\n1.5 2 3 4\n", "numbers, not classes"),
    ],
)
def test_a_cls_file_that_gives_no_classes_does_not_block_others(text, message):
    write("new.cls", text)
    with pytest.raises(InputError, match=message):
        genehive.read(write("new.gct", TEXTS["new.gct"]))
    assert_read(genehive.read("new.gct", LABELLED["class"]))
    assert_read(genehive.read("new.gct", label_column="kind"))


def test_missing_entries_of_gct_1_3():
    data = genehive.read(write("new.gct", TEXTS["new.gct"].replace("AML\n", "-666\n")))
    assert_read(data, [*CLASSES[:3], None])


@pytest.mark.parametrize("name", ["dense.arff", "sparse.arff"])
def test_an_escaped_quote(name):
    text = TEXTS[name].replace("'AML'", "AML").replace("ALL", r"'Crohn\'s, active'")
    assert_read(genehive.read(write(name, text)), ["Crohn's, active", "AML"] * 2)


@pytest.mark.parametrize("suffix", ["rds", "RData"])
def test_r_data(suffix):
    rdata = pytest.importorskip("rdata")
    table = LABELLED.rename_axis(None).astype({"class": "string"})
    if suffix == "rds":
        rdata.write_rds("data.rds", table)
    else:
        rdata.write_rda("data.RData", {"table": table, "seed": 1})
    assert_read(genehive.read(f"data.{suffix}"))


def test_h5ad_in_the_layout_of_2018():
    h5py = pytest.importorskip("h5py")
    obs = list(zip(SAMPLES, [0, 1, 0, 1], strict=True))
    with h5py.File("old.h5ad", "w") as file:
        file["X"] = VALUES
        file["obs"] = np.array(obs, [("index", "S1"), ("class", "i1")])
        file["var"] = np.array([(gene,) for gene in GENES], [("index", "S2")])
        file["uns/class_categories"] = np.array(["ALL", "AML"], "S3")
    assert_read(genehive.read("old.h5ad"))


CODES = np.array([[1], [2], [1], [2]])


@pytest.mark.parametrize(
    "variables",
    [
        {"data": np.hstack([CODES, VALUES])},
        {"anything": np.hstack([VALUES, CODES])},
        {"X": VALUES, "Y": CODES},
        {"X": VALUES, "Y": "1212"},
        {"fea": sparse.csc_matrix(VALUES.T), "gnd": CODES.T},
        {"study": {"X": VALUES, "labels": np.array(["1", "2", "1", "2"], object)}},
    ],
)
def test_matlab_layouts(variables):
    savemat("data.mat", variables)
    assert_read(genehive.read("data.mat"), ["1", "2", "1", "2"], ["g1", "g2", "g3"])


def test_matlab_with_codes_at_both_ends():
    savemat("data.mat", {"data": np.hstack([CODES, VALUES, 3 - CODES])})
    with pytest.raises(InputError, match="--label-column first or --label-column last"):
        genehive.read("data.mat")
    assert genehive.read("data.mat", label_column="last").y.tolist() == ["2", "1", "2", "1"]


@pytest.mark.parametrize("classes", ["1212", "TNTN"])
def test_matlab_7_3(classes):
    h5py = pytest.importorskip("h5py")
    with h5py.File("data.mat", "w", userblock_size=512) as file:
        letters = np.array([list(map(ord, classes))], np.uint16)
        file["X"], file["Y"] = VALUES.T, letters if classes.isalpha() else CODES.T
        file["Y"].attrs["MATLAB_class"] = np.bytes_("char" if classes.isalpha() else "double")
    with open("data.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    assert_read(genehive.read("data.mat"), list(classes), ["g1", "g2", "g3"])


@pytest.mark.parametrize("last", ["G0.1", "G0"], ids=["distinct names", "a repeated name"])
def test_wide_parquet_equals_its_csv(last):
    genes = [*(f"G{number}" for number in range(2100)), last]
    values = np.random.default_rng(0).normal(size=(4, len(genes))).round(3)
    values[1, 2050] = np.nan
    frame = pd.DataFrame(values, pd.Index(["007", "b", "c", "d"], name="sample"))
    frame["class"] = pd.Categorical(list("xyxy"))
    table = pa.Table.from_pandas(frame.set_axis([*genes[:-1], "G0.1", "class"], axis=1))
    if last in genes[:-1]:
        table = table.rename_columns([*genes, "class", "sample"])
    pq.write_table(table, "wide.parquet", row_group_size=3)
    frame.to_csv("wide.csv", header=[*genes, "class"])
    assert genehive.read("wide.parquet").checksum == genehive.read("wide.csv").checksum


def test_parquet_either_way():
    LABELLED.astype({"class": "category"}).to_parquet("rows.parquet")
    assert_read(genehive.read("rows.parquet"))
    FRAME.T.to_parquet("columns.parquet")
    assert_read(genehive.read("columns.parquet", LABELLED["class"]))


def test_sparse_h5ad():
    anndata = pytest.importorskip("anndata")
    var = pd.DataFrame({"gene_symbol": ["x", "y", "z"]}, pd.Index(GENES, object))
    obs = LABELLED[["class"]].astype(object).set_axis(pd.Index(SAMPLES, object))
    anndata.AnnData(sparse.csr_matrix(VALUES), obs, var).write_h5ad("data.h5ad")
    data = genehive.read("data.h5ad")
    assert_read(data)
    assert data.symbols["G2"] == "y"


def test_matlab_names_show_the_orientation():
    texts = {"samples": np.array(SAMPLES, object), "genes": np.array(GENES, object)}
    savemat("data.mat", {"X": VALUES.T, **texts})
    assert_read(genehive.read("data.mat", LABELLED["class"]))


@pytest.mark.parametrize(("separator", "end"), [("\t", " \n"), (",", ",,\n"), (";", "\r\n")])
def test_a_resaved_series_matrix(separator, end):
    text = TEXTS["series.txt"].replace("\t", separator).replace("\n", end)
    assert_read(genehive.read(write("series.csv", text)))


@pytest.mark.parametrize(
    ("index", "samples"),
    [
        (pd.RangeIndex(4), ["s1", "s2", "s3", "s4"]),
        (pd.RangeIndex(1, 5, name="sample"), ["1", "2", "3", "4"]),
        (pd.Index([7, 2**60 + 1, 3, 9]), ["7", str(2**60 + 1), "3", "9"]),
        (pd.MultiIndex.from_arrays([list("ppqq"), SAMPLES], names=["site", "sample"]), SAMPLES),
    ],
)
def test_parquet_with_any_index(index, samples):
    LABELLED.astype({"G1": "float32", "G3": str}).set_axis(index).to_parquet("data.parquet")
    data = genehive.read("data.parquet", samples_in="rows")
    assert_read(data)
    assert data.X.index.tolist() == samples


def test_parquet_leaves_lists_out_and_reads_null_counts():
    counts = {"G1": [1, None, 3, 4], "tags": [[1, 2]] * 4, "G2": [7] * 4, "class": CLASSES}
    pq.write_table(pa.table(counts), "data.parquet")
    data = genehive.read("data.parquet")
    np.testing.assert_array_equal(data.X, [[1, 7], [np.nan, 7], [3, 7], [4, 7]])
    assert "Left out, as columns of lists: tags." in data.notes


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "mat", "h5ad"])
def test_a_damaged_binary_file(suffix):
    with pytest.raises(InputError, match=r"not a sound|not installed"):
        genehive.read(write(f"data.{suffix}", "PK" + "x" * 300))
