import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import genehive
from genehive.components import ReaderSpec
from genehive.dataset import Dataset
from genehive.errors import InputError
from genehive.reading import Matrix, as_dataset, loading
from genehive.reading.annotation import read_annotation
from genehive.registry import Registry

COUNTS = "gene,b,a,d,c\nG1,1,2,3,4\nG2,5,6,7,8\n"


def file(text, name="data.csv"):
    Path(name).write_text(text, "utf-8")
    return name


def with_sheet(sheet, data=COUNTS, **options):
    return genehive.read(file(data), file(sheet, "sheet.csv"), **options)


def with_labels(labels, **options):
    frame = pd.DataFrame({"G1": np.linspace(0.5, 9, len(labels)), "class": labels})
    return genehive.read(file(frame.rename_axis("sample").to_csv()), **options)


def test_the_example_equals_what_pandas_reads():
    data = genehive.read("example:srbct")
    frame = pd.read_csv(loading.EXAMPLES["srbct"], index_col=0, float_precision="round_trip")
    assert data.y.tolist() == frame.pop("class").tolist()
    np.testing.assert_array_equal(data.X, frame)
    assert data.name == "srbct"
    assert as_dataset(frame, labels=data.y).checksum == data.checksum


@pytest.mark.parametrize(
    "sheet",
    [
        "id,kind\na,x\nb,y\nc,x\nd,y\ne,z\n",
        "a,x\nb,y\nc,x\nd,y\n",
        "kind\na,x\nb,y\nc,x\nd,y\n",
        "Samples of 2024\n\nkind;sex;Sample ID\nx;f;A\ny;f; B \nx;m;C\ny;m;D\n",
        ",name,diagnosis,ward\n1,a,x,u\n2,b,y,u\n3,c,x,v\n4,d,y,v\n5,d,y,w\n",
        "id,a,b,c,d\nkind,x,y,x,y\n",
        "name,kind,,\na,x,,\nb,y,ask,again\nc,x,,\nd,y,,\n",
        "Exported by,lab\nDate,2024\n\nid,kind\na,x\nb,y\nc,x\nd,y\n",
        "Exported by,lab\nid,kind,notes,ward\na,x,,\nb,y,,\nc,x,,\nd,y,,\n",
        "file,kind\n/runs/a.bam,x\n/runs/b.bam,y\n/runs/c.bam,x\n/runs/d.bam,y\n",
    ],
)
def test_labels_are_joined_by_id(sheet):
    assert with_sheet(sheet).y.to_dict() == {"a": "x", "b": "y", "c": "x", "d": "y"}


def test_ids_that_r_or_a_spreadsheet_changed():
    data = with_sheet("id,class\n7,x\nTCGA-01,y\n2b,z\n", "gene,TCGA.01,007,X2b\nG1,1,2,3\n")
    assert data.y.tolist() == ["y", "x", "z"]


def test_numbered_samples_are_not_matched_to_row_numbers():
    sheet = ",patient,class\n1,3,x\n2,1,y\n3,9,z\n"
    assert with_sheet(sheet, "gene,1,2,3\nG1,4,5,7\n").y.tolist() == ["y", None, "x"]


def test_a_sheet_of_patients_labels_all_their_samples():
    data = "sample,patient,G1\na,P1,1\nb,P1,2\nc,P2,3\n"
    assert with_sheet("patient,class\nP2,y\nP1,x\n", data).y.tolist() == ["x", "x", "y"]


@pytest.mark.parametrize(
    ("sheet", "data", "message"),
    [
        ("id,class\np,x\nq,y\nr,x\ns,y\n", COUNTS, "the data have b, a, d"),
        ("id,class\na,x\na,y\nb,y\n", COUNTS, "list a more than once"),
        ("id,dex,line\na,x,u\nb,y,u\nc,x,v\nd,y,v\n", COUNTS, "--label-column: dex, line"),
        ("id,class\ns1,x\ns2,y\n", "ACTB,TP53\n1,2\n3,4\n", "never matched by position"),
        ("id,class\n", COUNTS, "no rows"),
    ],
)
def test_labels_that_do_not_fit(sheet, data, message):
    with pytest.raises(InputError, match=message):
        with_sheet(sheet, data)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["Tumour", " tumour", "Tumour ", "TUMOUR.", "None"], ["Tumour"] * 4 + ["None"]),
        (["1", "1.0", "0.0", "NA", ""], ["1", "1", "0", None, None]),
        (["ER+", "ER-", "ER\u2212", "ER-"], ["ER+", "ER-", "ER-", "ER-"]),
        (["AA", "Aa", "aa"] * 2, ["AA", "Aa", "aa"] * 2),
        (["\x1b[31mred\x1b[0m", "a\x07\nb"], ["red", "a b"]),
    ],
)
def test_spellings_of_labels(labels, expected):
    assert with_labels(labels).y.tolist() == expected


@pytest.mark.parametrize("classes", ["b, grade 2,A", ["a", "b", "grade 2"], ["b, grade 2", "a"]])
def test_classes_are_kept_by_name(classes):
    data = with_labels(["a", "b, grade 2", "b", "a", ""], classes=classes, positive_class="A")
    assert data.y.tolist() == ["a", "b, grade 2", "a"]
    assert data.X.index.tolist() == ["0", "1", "3"]
    assert data.positive_class == "a"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label_column": "clas"}, "Did you mean class"),
        ({"classes": "tumor"}, "Did you mean tumour"),
        ({"positive_class": "tumour"}, "needs two classes"),
        ({"group_column": "class", "label_column": "class"}, "cannot be both"),
        ({"samples_in": "row"}, "Did you mean rows"),
        ({"labels": ["x", "y", "z"]}, "cannot be matched"),
    ],
)
def test_bad_options(options, message):
    frame = pd.DataFrame({"class": ["tumour", "normal", "other"], "G1": [1.5, 2, 3]})
    with pytest.raises(InputError, match=message):
        genehive.read(file(frame.to_csv()), **options)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("absent.csv", "No such file"),
        ("example:srbc", "mean srbct"),
        (3, "Give a path"),
    ],
)
def test_bad_paths(path, message):
    with pytest.raises(InputError, match=message):
        genehive.read(path)


def test_numeric_ids_groups_and_labels_are_no_genes():
    data = genehive.read(
        file("PID,GC,twin,Age,IDS,scanner,relapse\n1004,5,1,61,7,1,0\n1001,3,1,55,8,2,1\n"),
        label_column="Relapse",
        group_column="twin",
        batch_column="scanner",
    )
    assert data.X.to_dict("index") == {"1004": {"GC": 5, "IDS": 7}, "1001": {"GC": 3, "IDS": 8}}
    assert [each.tolist() for each in (data.y, data.groups, data.batches)] == [
        ["0", "1"],
        ["1", "1"],
        ["1", "2"],
    ]


def test_annotation_columns_and_counters_are_no_samples_or_genes():
    data = genehive.read(
        file(
            "Entrez_Gene_Id,Hugo_Symbol,Chr,a,a Detection Pval,Length,b,Mean\n"
            "60,ACTB,7,1,0.1,900,2,1.5\n99,,X,3,0.2,800,4,3.5\n,__no_feature,,5,,,6,\n"
        )
    )
    assert data.X.to_dict("index") == {"a": {"ACTB": 1, "99": 3}, "b": {"ACTB": 2, "99": 4}}


@pytest.mark.parametrize(
    "text", ["sample,class,G1\na,PD,1\nb,PR,2\nc,SD,3\n", "class,G1\nPD,1\nSD,2\nSD,3\n"]
)
def test_stable_disease_is_no_standard_deviation(text):
    assert genehive.read(file(text)).X["G1"].tolist() == [1, 2, 3]


def test_repeated_patients_become_groups_unasked():
    text = "sample,Patient ID,class,G1\na,P1,x,1\nb,p1,y,2\nc,P2,x,3\nd,,y,4\ne,,x,5\n"
    assert pd.factorize(genehive.read(file(text)).groups)[0].tolist() == [0, 0, 1, 2, 3]
    assert genehive.read(file(text), group_column="sample").groups.is_unique


def test_repeated_genes_are_kept_apart():
    data = genehive.read(file("gene,a,b\nA,1,2\nA__2,3,4\nA,5,6\n"))
    assert data.X.loc["a"].to_dict() == {"A": 1, "A__2": 3, "A__3": 5}


@pytest.mark.parametrize("text", [",k,m\nnew,1,2\nvoid,,\n", ",new,void\nk,1,\nm,2,\n"])
def test_known_genes_settle_the_orientation_and_keep_every_sample(text):
    data = genehive.read(file(text), known_genes=["k", "m"])
    assert data.X.index.tolist() == ["new", "void"]
    assert data.X.loc["new"].to_dict() == {"k": 1, "m": 2}


@pytest.mark.parametrize(
    "text",
    [
        "Probe Set ID\tGene Symbol\tGene Title\nG2\t---\tnone\nG1\tDDR1\ta kinase, so to say\n",
        "G1,DDR1\nG9,RFC2\n",
        "#ID = probe\n#Gene symbol = symbol\n"
        "ID\tGB_ACC\tGene symbol\nG1\tU48705\tDDR1\nG2\tM87338\n",
        "^Annotation\n!platform_table_begin\n"
        "ID\tGene title\tGene symbol\nG1\tt\tDDR1\n!platform_table_end\n",
    ],
)
def test_annotation(text):
    chip = file(text, "platform.chip")
    assert genehive.read(file(COUNTS), annotation=chip).symbols.to_dict() == {"G1": "DDR1"}
    assert read_annotation(chip)["G1"] == "DDR1"


def test_an_annotation_matches_ids_that_were_dressed_up():
    data = file("gene,a,b\nENSG07.5,1,2\nX1007_s_at,3,4\nX1007_s_at,5,6\n")
    symbols = genehive.read(data, annotation={"ENSG07": "A", "1007_s_at": "B"}).symbols
    assert symbols.tolist() == ["A", "B", "B"]


def test_an_annotation_of_another_platform():
    with pytest.raises(InputError, match="names none of the genes"):
        genehive.read(file(COUNTS), annotation={"1007_s_at": "DDR1"})


def test_frames(planted):
    data = planted()
    for same in (
        as_dataset(data.X, labels=data.y.iloc[::-1]),
        as_dataset(data.X, labels=data.y.to_numpy()),
        as_dataset(data.X, labels=data.y.to_dict()),
        as_dataset(data.X.assign(kind=data.y).reset_index(), label_column="kind"),
        as_dataset(data.X.assign(label=data.y).T, samples_in="columns"),
        as_dataset(data.X.astype("Float64"), labels=data.y.astype("category").to_frame()),
        as_dataset(Dataset(data.X), labels=data.y),
    ):
        assert same.checksum == data.checksum
    bare = as_dataset(pd.DataFrame(data.X.to_numpy()), labels=np.arange(40) % 2)
    assert (bare.X.shape, bare.classes) == ((40, 60), ["0", "1"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X: X.astype(object).mask(X.iloc[3, 4] == X, "low"), "'low' at s3, column g4"),
        (lambda X: X.mask(X.iloc[3, 4] == X, np.inf), "g4 in s3 is infinite"),
        (lambda X: X.rename(index={"s1": "s0"}), "repeated: s0"),
        (lambda X: X.iloc[:0], "no rows"),
        (lambda X: Dataset(X.mask(X.iloc[3, 4] == X, np.inf)), "g4 in s3 is infinite"),
    ],
)
def test_frames_are_checked_like_files(planted, change, message):
    with pytest.raises(InputError, match=re.escape(message)):
        as_dataset(change(planted().X))


def test_options_apply_to_a_dataset(planted):
    data = planted(classes=3)
    data = replace(data, groups=data.y + "g", positive_class="c2")
    assert as_dataset(data, labels=None) is data
    two = as_dataset(data, classes=["c0", "c2"])
    assert (two.classes, set(two.groups), two.positive_class) == (
        ["c0", "c2"],
        {"c0g", "c2g"},
        "c2",
    )


def test_an_outside_reader(monkeypatch):
    def read_pairs(source):
        samples, values = zip(*(line.split("=") for line in source.lines()), strict=True)
        return Matrix([[float(value)] for value in values], samples)

    spec = ReaderSpec("pairs", "sample=value", read_pairs, suffixes=(".pairs",))
    registry = Registry()
    registry.add_installed()
    registry.add_plugin(
        type("Plugin", (), {"genehive_components": genehive.hookimpl(lambda self: [spec])})(),
        "pairs",
    )
    monkeypatch.setattr(loading, "registry", lambda: registry)
    data = genehive.read(file("a=1\nb=2\n", "x.pairs"), {"b": "y", "a": "x"})
    assert (data.X["g1"].tolist(), data.y.tolist()) == ([1, 2], ["x", "y"])


def test_sd_amid_the_genes_is_a_gene():
    genes = ["TP53", "sd", "G1", "G2", "G3", "G4"]
    frame = pd.DataFrame(np.arange(24.0).reshape(4, 6) ** 1.5, list("abcd"), genes)
    frame.rename_axis("sample").to_csv("fly.csv")
    assert genehive.read("fly.csv").X.columns.tolist() == genes


@pytest.mark.parametrize("name", ["20240105_run2_{}_07", r"D:\raw\{}.raw", "{}-01A-11R"])
def test_ids_are_found_within_longer_names(name):
    ids = ["P_1", "P_1_b", "P_12", "Q_1"]
    X = pd.DataFrame(np.arange(20.5, 32).reshape(4, 3), map(name.format, ids), list("ABC"))
    data = genehive.read(X, labels=pd.Series(list("wxy"), ids[:3]))
    assert data.y.tolist() == ["w", "x", "y", None]
    assert any("by part of their names" in note for note in data.notes)
    with pytest.raises(InputError, match="name none of the samples"):
        genehive.read(X, labels=pd.Series(list("wxy"), ["1", "12", "7"]))
