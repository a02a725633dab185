"""Files as their sources published them, against values that were read by other means."""

import numpy as np
import pandas as pd
import pytest

import genehive
from genehive.errors import InputError

GEO_CLASSES = {"Basal": 19, "Normal": 3, "Her2": 2}
PAM50 = {"label_column": "pam50_call"}
# file, options, shape, class sizes, (sample, gene, value); a whole number is a position
FILES = [
    (
        "gems_mat/9_Tumors.mat",
        {},
        (60, 5726),
        dict(zip("012345678", (9, 7, 8, 6, 6, 8, 8, 2, 6), strict=True)),
        (2, 4, 217),
    ),
    ("gems_mat/SRBCT.mat", {}, (83, 2308), {"0": 29, "1": 25, "2": 11, "3": 18}, (2, 4, 0.2818)),
    ("other_mat/colon.mat", {}, (62, 2000), {"-1": 40, "1": 22}, (2, 5, -2)),
    (
        "geo/GSE51280_series_matrix.txt.gz",
        PAM50,
        (24, 123),
        GEO_CLASSES,
        ("GSM1241793", "24", -3.91689333),
    ),
    (
        "geo/GSE51280_family.soft.gz",
        PAM50,
        (24, 123),
        GEO_CLASSES,
        ("GSM1241793", "24", -3.91689333),
    ),
    (
        "geo/GDS507.soft.gz",
        {},
        (17, 22645),
        {"RCC": 9, "normal": 8},
        ("GSM12069", "200004_at", 16355.7),
    ),
    (
        "gct/all_aml_test.gct",
        {"labels": "gct/all_aml_test.cls"},
        (35, 7129),
        {"ALL": 21, "AML": 14},
        ("ALL 4466 Norel", "AFFX-BioC-3_at", -226),
    ),
    ("arff/Colon.arff", {}, (62, 2000), {"Tumor": 40, "Normal": 22}, (2, "U14973", 1166.5536)),
    ("orange/04_DLBCL.tab", {}, (77, 7070), {"DLBCL": 58, "FL": 19}, (2, "AB000409_at", 614)),
    ("featurecounts/counts.txt", {}, (9, 3683), None, ("DlpsB_3", "gene-ACX60_RS00025", 2449)),
    (
        "genes_in_rows/airway_scaledcounts.csv",
        {"labels": "genes_in_rows/airway_metadata.csv", "label_column": "dex"},
        (8, 38694),
        {"control": 4, "treated": 4},
        ("SRR1039512", "ENSG00000000460", 73),
    ),
    (
        "r_write_table/SRP029880.raw_counts.tsv",
        {"labels": "r_write_table/SRP029880.colData.tsv"},
        (10, 19719),
        {"CASE": 5, "CTRL": 5},
        ("CASE_3", "C1ORF112", 61460),
    ),
    (
        "kaggle_golub/data_set_ALL_AML_train.csv",
        {"labels": "kaggle_golub/actual.csv"},
        (38, 7129),
        {"ALL": 27, "AML": 11},
        ("3", "AFFX-BioC-3_at", -376),
    ),
    (
        "kaggle_golub/data_set_ALL_AML_independent.csv",
        {"labels": "kaggle_golub/actual.csv"},
        (34, 7129),
        {"ALL": 20, "AML": 14},
        ("42", "AFFX-BioC-3_at", -211),
    ),
    (
        "xlsx/Lymphoma.xlsx",
        {},
        (66, 4026),
        {"b'DLBCL'": 46, "b'CLL'": 11, "b'FL'": 9},
        (2, "GENE1933X", -0.96),
    ),
    (
        "xena/miRNA_HiSeq_gene.gz",
        {"labels": "xena/KIRC_clinicalMatrix.gz", "label_column": "sample_type"},
        (311, 2048),
        {"Primary Tumor": 240, "Solid Tissue Normal": 70, "Additional - New Primary": 1},
        ("TCGA-CZ-4863-01", "MIMAT0019868", 1.0552),
    ),
    (
        "cbioportal/data_expression_median.txt",
        {"labels": "cbioportal/data_clinical_samples.txt"},
        (526, 6),
        {
            "Luminal A": 232,
            "Luminal B": 129,
            "basal-like": 80,
            "Her2 enriched": 58,
            "Claudin low": 2,
        },
        ("TCGA-A1-A0SH-01", "ZHX3", 0.4205),
    ),
]
MISSING = {"GSE51280": 29, "Lymphoma": 12269, "miRNA": 419061}


@pytest.fixture
def formats(shared_data, monkeypatch):
    monkeypatch.chdir(shared_data / "formats")


@pytest.mark.parametrize(
    ("file", "options", "shape", "classes", "spot"), FILES, ids=[row[0] for row in FILES]
)
def test_shape_classes_and_spot_value(formats, file, options, shape, classes, spot):
    data = genehive.read(file, **options)
    assert data.X.shape == shape
    assert (None if data.y is None else data.y.value_counts().to_dict()) == classes
    row, column = (
        place if isinstance(place, int) else axis.get_loc(place)
        for place, axis in zip(spot[:2], data.X.axes, strict=True)
    )
    assert data.X.iloc[row, column] == pytest.approx(spot[2], rel=1e-12)
    assert data.X.isna().sum().sum() == next((n for key, n in MISSING.items() if key in file), 0)


def test_h5ad(formats):
    pytest.importorskip("anndata")
    data = genehive.read("h5ad/10x_pbmc68k_reduced.h5ad", label_column="bulk_labels")
    sizes = data.y.value_counts()
    assert (data.X.shape, len(sizes), sizes["Dendritic"], sizes.min()) == ((700, 765), 10, 240, 8)
    assert data.X.loc["AACACGTGGTCTTT-1", "RBP7"] == pytest.approx(-0.174, abs=1e-6)


def test_a_results_table_is_refused(formats):
    with pytest.raises(InputError, match=r"table of results \(logFC"):
        genehive.read("xlsx/mmc3.xlsx")


def test_both_forms_of_a_geo_series_agree(formats):
    matrix = genehive.read("geo/GSE51280_series_matrix.txt.gz")
    family = genehive.read("geo/GSE51280_family.soft.gz")
    pd.testing.assert_frame_equal(matrix.X, family.X, check_like=True)
    pd.testing.assert_frame_equal(matrix.annotations, family.annotations)
    assert matrix.y is None
    assert family.symbols["20"] == "ACTR3B"


def test_patients_out_of_order_get_their_own_labels(formats, shared_data):
    data = genehive.read("kaggle_golub/data_set_ALL_AML_independent.csv", "kaggle_golub/actual.csv")
    other = pd.read_csv(shared_data / "expression/golub_leukemia.csv.gz", index_col=0)
    other = other.loc["p" + data.X.index]
    assert data.y.tolist() == other.pop("class").tolist()
    np.testing.assert_array_equal(data.X, other)


def test_a_gds_gives_symbols_and_patients(formats):
    data = genehive.read("geo/GDS507.soft.gz")
    assert data.symbols["200004_at"] == "EIF4G2"
    assert data.groups["GSM11810"] == data.groups["GSM11815"] != data.groups["GSM11827"]
