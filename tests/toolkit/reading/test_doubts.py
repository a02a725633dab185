import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import genehive
from genehive.cli.inspect import command
from genehive.errors import InputError
from genehive.reading.doubts import check_question, doubts

N = 48
THIRD = np.arange(N) % 3 == 0
STAGES = ["I", "II"] * (N // 2)
TIMES = np.arange(1, N + 1) * 1.5


def cohort(shift=0.0, samples=None, **columns):
    values = np.random.default_rng(0).normal(8, 1, (N, 30)) + shift * THIRD[:, None]
    X = pd.DataFrame(values, samples or [f"s{row}" for row in range(N)]).add_prefix("G")
    return X, pd.DataFrame(columns, X.index).rename_axis("sample")


def stop(data, **options):
    return " ".join(doubts(genehive.read(*data, **options)))


def remedies(message):
    return [shlex.split(each)[0] for each in re.findall(r"--where ('[^']*'|\S+\w)", message)]


@pytest.mark.parametrize(
    ("heading", "few", "many"),
    [
        ("sample_type", "Solid Tissue Normal", "Primary Tumor"),
        ("x7", "adjacent non-tumour", "carcinoma, clear cell"),
        ("tissue", "normal", "HCC"),
        ("source name", "blood", "marrow"),
        ("tissue", "N", "T"),
    ],
)
def test_mixed_tissues_stop_a_selection_and_either_remedy_settles_it(heading, few, many):
    data = cohort(2, stage=STAGES, **{heading: np.where(THIRD, few, many)})
    with pytest.raises(InputError, match="mix tissues that stage does not tell apart") as error:
        check_question(genehive.read(*data, "stage"))
    chosen, every = (
        genehive.read(*data, "stage", where=each) for each in remedies(str(error.value))
    )
    assert (len(chosen.X), len(every.X)) == (32, 48)
    assert not [*doubts(chosen), *doubts(every)]


def test_barcodes_show_the_tissues_without_a_column():
    barcodes = [f"TCGA-AA-{row:04}-{'11' if normal else '01'}A" for row, normal in enumerate(THIRD)]
    data = cohort(samples=barcodes, t=TIMES, e=[0, 1] * 24)
    options = {"time_column": "t", "event_column": "e"}
    where = remedies(stop(data, **options))[0]
    assert len(genehive.read(*data, where=where, **options).X) == 32
    assert not stop(data, where=where, **options)


@pytest.mark.parametrize(
    "columns",
    [
        {"y": np.where(THIRD, "N", "T"), "sample_type": np.where(THIRD, "normal", "tumour")},
        {"y": np.where(THIRD, "LIHC", "LUAD"), "tissue": np.where(THIRD, "liver", "lung")},
        {"y": ["normal", "tumour"] * 24, "tissue": np.where(THIRD, "liver", "lung")},
        {"y": STAGES, "tissue": np.where(THIRD, "liver", ["gut", "lung", "skin", "fat"] * 12)},
        {"y": STAGES, "pam50": np.where(THIRD, "Normal", "LumA")},
        {"y": STAGES, "status": np.where(THIRD, "TUMOR FREE", "WITH TUMOR")},
        {"y": np.where(THIRD, None, STAGES), "tissue": np.where(THIRD, "normal", "tumour")},
        {"y": [0, 1] * 24, "time": TIMES},
        {"y": list(range(12)) * 4},
    ],
)
def test_sound_questions_go_ahead(columns):
    assert not stop(cohort(2, **columns), label_column="y")


def test_tissues_that_look_alike_or_are_a_covariate_go_ahead():
    columns = {"y": STAGES, "tissue": np.where(THIRD, "left", "right")}
    assert not stop(cohort(0, **columns))
    assert not stop(cohort(2, **columns), covariates="tissue")


@pytest.mark.parametrize(
    ("event", "entries", "time"),
    [("OS", [0, 1], "OS.time"), ("vital_status", ["Alive", "Dead"], "days_to_last_followup")],
)
def test_an_event_beside_its_time_is_not_taken_for_classes(event, entries, time):
    data = cohort(**{"RFS.time": np.where(THIRD, TIMES, np.nan), event: entries * 24, time: TIMES})
    assert f"--time-column {time} --event-column {event}," in stop(data, label_column=event)
    assert not stop(data, label_column=event, classes=entries)
    assert not stop(data, time_column=time, event_column=event)


def test_a_time_that_belongs_to_another_event_is_no_reason_to_stop():
    data = cohort(metastasis=THIRD, time=TIMES, event=[0, 1] * 24)
    assert not stop(data, label_column="metastasis")
    assert "an event beside" in stop(data, label_column="event")


def test_a_continuous_label_is_named_as_such():
    data = cohort(months=TIMES)
    assert "months is a continuous number" in stop(data, label_column="months")
    assert not stop(data, label_column="months", merge=["low<30", "high>=30"])


@pytest.mark.parametrize(
    ("events", "times", "message"),
    [
        (np.arange(N) < 9, TIMES, "9 events among 48 samples"),
        ([1] * N, TIMES, "no sample as censored"),
        (THIRD, np.where(THIRD, TIMES, np.nan), "no sample as censored"),
        (THIRD, 5, "No sample is followed beyond"),
    ],
)
def test_survival_that_cannot_be_learnt(events, times, message):
    assert message in stop(cohort(t=times, e=events), time_column="t", event_column="e")


def test_cohorts_that_disagree():
    X, years = cohort(y=STAGES, t=TIMES, e=THIRD, age=TIMES + 20)
    days = years.assign(y=[0, 1] * 24, t=TIMES * 365).drop(columns="age")
    data = [X, X + 1], [years, days]
    assert "in one unit" in stop(data, time_column="t", event_column="e")
    assert "--merge" in stop(data)
    merge = ["I=0", "II=1"]
    assert not stop(data, merge=merge)
    assert "age is not given for cohort 2" in stop(data, merge=merge, covariates="age")


def test_inspect_lists_the_columns_of_a_sheet_without_a_plain_label():
    X, sheet = cohort(arm=STAGES, hand=np.where(THIRD, "left", "right"), size=TIMES, lab="one")
    X.to_csv("x.csv", index_label="sample")
    sheet.to_csv("sheet.csv")
    arguments = ["x.csv", "--labels", "sheet.csv"]
    shown = CliRunner().invoke(command, arguments).output
    assert "hand: right (32), left (16)" in shown
    assert "size: 1.5 to 72, median 36.75" in shown
    assert "The same in all: lab." in shown
    found = json.loads(CliRunner().invoke(command, [*arguments, "--json"]).output)
    assert found["columns"]["arm"] == {"entries": {"I": 24, "II": 24}, "missing": 0}


def test_kidney_stages(shared_data):
    folder = shared_data / "formats" / "xena"
    data = folder / "miRNA_HiSeq_gene.gz", folder / "KIRC_clinicalMatrix.gz", "pathologic_stage"
    where = remedies(stop(data))[0]
    assert where == "sample_type=Primary Tumor"
    asked = genehive.read(*data, where=where, merge={"early": ["I", "II"], "late": ["III", "IV"]})
    assert (asked.classes, list(doubts(asked))) == (["early", "late"], [])
