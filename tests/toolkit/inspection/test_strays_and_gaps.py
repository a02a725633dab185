import numpy as np
import pandas as pd
import pytest

import genehive
from genehive.inspection import prepare

rng = np.random.default_rng(0)
SYMBOLS = [f"{a}{b}{c}" for a in ("AB", "CD", "KL", "ZN") for b in "FGHX" for c in ("1", "A", "22")]
ODD_GENES = ["C1orf112", "HLA-DRB1", "NKX2-1", "Y_RNA", "hsa-mir-21", "KIT", "NODAL", "BMI1"]
LOGS = pd.DataFrame(rng.normal(8, 1, (40, 56)), columns=SYMBOLS + ODD_GENES).add_prefix("s", axis=0)
CLASSES = pd.Series(["a", "b"] * 20, LOGS.index, object)
ON_SCALE = rng.normal(8, 1, 40)


def found(X, **options):
    prepared, inspection = prepare(genehive.read(X, labels=CLASSES, **options))
    return prepared, {each.kind: each for each in inspection.findings}


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("days to first visit", ON_SCALE),
        ("OS_MONTHS_2", ON_SCALE),
        ("creatinine", ON_SCALE),
        ("CRP [mg/L]", ON_SCALE),
        ("PSA", rng.lognormal(4, 1, 40)),
        ("CA125", rng.uniform(100, 900, 40)),
        ("ECOG", rng.integers(1, 5, 40)),
        ("FEV1", rng.uniform(0.1, 0.9, 40)),
    ],
)
def test_a_column_that_is_no_gene_is_set_aside_and_can_be_taken_back(name, column):
    X = pd.concat(
        [LOGS.iloc[:, :35], pd.Series(column, LOGS.index, name=name), LOGS.iloc[:, 35:]], axis=1
    )
    prepared, findings = found(X)
    assert prepared.X.columns.equals(LOGS.columns)
    assert prepared.values.kind == "log"
    assert findings["stray-columns"].genes == (name,)
    assert name in prepared.annotations
    assert name in found(X, as_genes=[name])[0].X


def test_a_fraction_among_counts_is_no_gene():
    counts = np.rint(2**LOGS).assign(MITO=rng.uniform(0, 30, 40))
    assert found(counts)[1]["stray-columns"].genes == ("MITO",)


@pytest.mark.parametrize("rename", [str, str.title, str.lower, "{} protein, isoform b".format])
@pytest.mark.parametrize("convert", [np.asarray, np.exp2, lambda X: np.rint(2**X)])
def test_genes_are_kept_however_they_are_written(rename, convert):
    X = pd.DataFrame(convert(LOGS), LOGS.index, LOGS.columns).rename(columns=rename)
    assert not found(X)[1]


def test_control_probes_are_left_out():
    prepared, findings = found(LOGS.assign(**{"AFFX-BioB-5_at": ON_SCALE, "ERCC-00002": -ON_SCALE}))
    assert findings["control-probes"].genes == ("AFFX-BioB-5_at", "ERCC-00002")
    assert prepared.X.columns.equals(LOGS.columns)


def test_blanks_among_faint_genes_count_as_low_unless_the_user_says_otherwise():
    X = LOGS + np.linspace(-4, 4, 56)
    X = X.mask(X < 5)
    prepared, findings = found(X)
    assert "--gaps unmeasured" in findings["undetected"].message
    assert (prepared.X.to_numpy()[X.isna()] < 5).all()
    assert prepare(prepared)[0].checksum == prepared.checksum
    assert found(X, gaps="unmeasured")[0].X.isna().equals(X.isna())


def test_scattered_blanks_stay_gaps():
    X = (LOGS + np.linspace(-4, 4, 56)).mask(rng.random(LOGS.shape) < 0.1)
    prepared, findings = found(X)
    assert not findings
    assert prepared.X.isna().equals(X.isna())


def test_blanks_that_follow_the_class_are_reported_with_the_way_to_explain_them():
    X = LOGS.assign(ABF1=LOGS["ABF1"].mask(CLASSES == "a"))
    finding = found(X)[1]["gaps-confounded"]
    assert finding.genes == ("ABF1",)
    assert "--gaps undetected" in finding.message
    assert "gaps-confounded" not in found(X, gaps="undetected")[1]


def test_samples_without_follow_up_are_left_out():
    sheet = pd.DataFrame(
        {"sample": LOGS.index, "time": [np.nan, *range(1, 40)], "event": [0, 1] * 20}
    )
    data = genehive.read(LOGS, labels=sheet, time_column="time", event_column="event")
    assert prepare(data)[0].X.index.equals(LOGS.index[1:])
