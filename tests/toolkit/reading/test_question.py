from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest

import genehive
from genehive.dataset import Covariate
from genehive.errors import InputError
from genehive.reading import as_dataset
from genehive.reading.covariates import encode_covariates

NAN = np.nan
SHEET = {
    "class": ["Stage I", "Stage II", "Stage III", "Stage IV", "Stage I", "[Discrepancy]"],
    "site": ["liver", "Liver", "lung, left", "lung, left", "", "bone"],
    "years old": [45, 60, 71.5, NAN, 59, 80],
}


def table(**columns):
    columns = SHEET | columns
    X = pd.DataFrame(
        np.random.default_rng(0).normal(8, 1, (6, 3)), list("abcdef"), ["A1", "B2", "C3"]
    )
    return X.assign(**columns)


def read(**options):
    return genehive.read(table().iloc[:, :3], table().iloc[:, 3:], **options)


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("site=liver", "ab"),
        ("SITE = Bone,lung, left", "cdf"),
        ({"site": ["lung, left", "bone"]}, "cdf"),
        ({"site": "lung, left"}, "cd"),
        ({"years old": 60}, "b"),
        ("site!=liver", "cdef"),
        ("site!=", "abcdf"),
        ("site=bone,NA", "ef"),
        ("site=*", "abcdef"),
        ("years old>=60", "bcf"),
        ("years old<60", "ae"),
        (("years old>45", "years old<=71,5", "class!=II"), "ce"),
    ],
)
def test_where(where, kept):
    data = read(where=where)
    assert "".join(data.X.index) == "".join(data.y.index) == kept


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "site"}, "--where cannot use 'site'"),
        ({"where": "sight=liver"}, "Did you mean site"),
        ({"where": "site!=livre"}, "Did you mean liver"),
        ({"where": "site>3"}, "compares numbers"),
        ({"where": "years old>old"}, "compares numbers"),
        ({"where": "years old>90"}, "No sample is left"),
        ({"merge": ["a=I,II", "b=II,III"]}, "Stage II in both a and b"),
        ({"merge": "a=I,V"}, "Unknown class 'V'"),
        ({"covariates": "class"}, "class is the outcome"),
        ({"covariates": "site", "where": "site=liver"}, "does not vary"),
        ({"covariates": "weight"}, "Unknown column 'weight'"),
        ({"values": "reads"}, "Choose from counts"),
        ({"gaps": "zero"}, "Choose from undetected"),
        ({"time_column": "years old"}, "--event-column"),
        ({"event_column": "site"}, "--time-column"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        read(**options)


@pytest.mark.parametrize(
    "merge", [{"early": ["I", "II"], "late": ["Stage III", "iv"]}, ["early=I,II", "late=III,IV"]]
)
def test_merged_classes_can_be_named_in_other_options(merge):
    data = read(merge=merge, classes="early,late", positive_class="late")
    assert data.y.tolist() == ["early", "early", "late", "late", "early"]
    assert (data.outcome.positive, data.outcome.name) == ("late", "class")


def test_merge_cuts_a_number():
    data = read(label_column="years old", merge=["young<60", "old>=60"])
    assert data.y.tolist() == ["young", "old", "old", None, "young", "old"]


def test_covariates_among_the_genes_are_set_aside_and_encoded():
    frame = table(
        site=["liver", "Liver", "lung", "liver", "unknown", "liver"], ki67=range(2, 14, 2)
    )
    data = genehive.read(frame, covariates="years old,site,KI67")
    assert data.X.columns.tolist() == ["A1", "B2", "C3"]
    assert data.covariates.columns.tolist() == ["years old", "site=lung", "ki67"]
    expected = np.c_[SHEET["years old"], [0, 0, 1, 0, NAN, 0], range(2, 14, 2)]
    np.testing.assert_array_equal(data.training().covariates, expected)
    kept = data.take_samples(data.labelled)
    np.testing.assert_array_equal(kept.training().covariates, expected[:5])


def test_a_stored_encoding_serves_a_single_new_sample():
    trained = genehive.read(table(site=list("aabbaa")), covariates=["site", "years old"])
    encoding = [Covariate(**asdict(each)) for each in trained.encoding]
    new = pd.DataFrame({"A1": [1.5], "Years Old": ["33"], "site": ["B"]}, ["new"])
    assert genehive.read(new, covariates=encoding).covariates.to_numpy().tolist() == [[1, 33]]
    with pytest.raises(InputError, match="site has c, where the model knows a, b"):
        encode_covariates(encoding, new.assign(site="c"))
    with pytest.raises(InputError, match="has old, where the model knows numbers"):
        encode_covariates(encoding, new.assign(**{"Years Old": "old"}))
    with pytest.raises(InputError, match="site, years old are needed"):
        encode_covariates(encoding, new[["A1"]])


def test_a_spoilt_or_naming_column_is_no_covariate(planted):
    data = planted()
    sheet = pd.DataFrame({"age": [*range(40, 79), ">89"], "name": list(data.X.index + "x")})
    data = replace(data, annotations=sheet.set_axis(data.X.index))
    with pytest.raises(InputError, match="text among its numbers: >89"):
        genehive.read(data, covariates="age")
    with pytest.raises(InputError, match="40 different entries"):
        genehive.read(data, covariates="name")


def survival(events, name="status", column=None, time=(5, 3.5, 9, 0, NAN, 2)):
    frame = table(**{"t": time, name: [*events, *events[:2], events[0], ""]})
    return genehive.read(frame, time_column="t", event_column=column or name)


@pytest.mark.parametrize(
    "events",
    [
        (1, 0),
        (1.0, 0.0),
        (True, False),
        ("TRUE", "false"),
        ("Yes", "no"),
        ("Dead", "Alive"),
        ("1:DECEASED", "0:LIVING"),
        ("1:Recurred/Progressed", "0:DiseaseFree"),
        ("relapse", "no relapse"),
        ("event", "censored"),
    ],
)
def test_events_as_people_write_them(events):
    data = survival(events)
    assert data.y is None
    assert data.has_outcome
    assert data.labelled.tolist() == [True] * 4 + [False] * 2
    training = data.take_samples(data.labelled).training()
    assert training.y["event"].tolist() == [True, False, True, False]
    assert training.y["time"].tolist() == [5, 3.5, 9, 0]
    assert (training.outcome.kind, training.outcome.name) == ("survival", "status")


@pytest.mark.parametrize(
    ("name", "events"),
    [("status", (2, 1)), ("censored", (0, 1)), ("alive", ("no", "yes")), ("s", "DA")],
)
def test_an_ambiguous_coding_is_refused_until_the_event_is_named(name, events):
    with pytest.raises(InputError, match=f"--event-column {name}="):
        survival(events, name)
    named = survival(events, name, f"{name}={events[0]}")
    np.testing.assert_array_equal(named.survival["event"], [1, 0, 1, 0, 1, NAN])


def test_times_must_be_numbers_from_zero_up():
    with pytest.raises(InputError, match=r"negative for 1 sample \(b\).*--where 't>=0'"):
        survival((1, 0), time=(5, -1, 2, 3, 4, 5))
    with pytest.raises(InputError, match="must be numbers, and not 2020-01-05"):
        survival((1, 0), time=["2020-01-05"] * 6)
    days = survival((1, 0), time=["1,200", "35", "2,001", "7", "", "8"])
    assert days.survival["time"].tolist()[:3] == [1200, 35, 2001]


def test_reading_a_dataset_again_keeps_its_question():
    frame = table(t=range(6), status=[1, 0] * 3)
    data = genehive.read(
        frame, time_column="t", event_column="status", covariates="years old", values="ct"
    )
    assert as_dataset(data, where=(), merge=[], labels=None) is data
    again = as_dataset(data, where="site=liver")
    assert again.checksum == data.take_samples(np.arange(6) < 2).checksum
    assert (again.outcome, again.encoding, again.values) == (
        data.outcome,
        data.encoding,
        data.values,
    )


def test_reading_a_dataset_again_leaves_its_annotations_as_they_were():
    data = genehive.read(table(), label_column="site", group_column="class")
    again = genehive.read(data, merge="other=bone,liver")
    assert again.annotations.to_dict("list") == data.annotations.to_dict("list")
    assert (again.outcome_columns, again.classes) == (("site",), ["lung, left", "other"])


def test_the_checksum_covers_what_a_fit_is_told():
    data = genehive.read(
        table(t=range(6), e=[1, 0] * 3), time_column="t", event_column="e", covariates="years old"
    )
    variants = [
        data,
        replace(data, survival=data.survival.assign(event=1.0)),
        replace(data, covariates=data.covariates + 1),
        replace(data, cohorts=pd.Series(list("xxxyyy"), data.X.index)),
    ]
    assert len({each.checksum for each in variants}) == 4


def test_a_column_that_was_set_aside_can_be_taken_back():
    frame = table(RIN=[1.5, 2, 3, 4, 5, 6]).drop(columns="years old")
    assert "RIN" not in genehive.read(frame).X
    data = genehive.read(frame, as_genes="rin,A1")
    assert data.X["RIN"].tolist() == [1.5, 2, 3, 4, 5, 6]
    assert data.own_genes == ("RIN", "A1")
    with pytest.raises(InputError, match="site holds text"):
        genehive.read(frame, as_genes=["site"])


@pytest.mark.parametrize(
    ("values", "detected", "level"),
    [
        ("counts", [12, 30], 0),
        ("intensity", [12, 30], 6),
        ("log", [12, 30], 11),
        ("ct", [12, 30], 40),
        ("ct", [12, 43], 43),
        ("ct", [-2, 9], 10),
    ],
)
def test_undetected_values_count_as_low(values, detected, level):
    frame = pd.DataFrame({"G1": [*detected, "Undetermined", None], "G2": detected * 2})
    told = genehive.read(frame, values=values)
    np.testing.assert_array_equal(told.X["G1"], [*detected, level, NAN])
    blanks_too = genehive.read(told, gaps="undetected")
    assert blanks_too.X["G1"].tolist() == [*detected, level, level]
    assert blanks_too.undetected[:, 0].tolist() == [False, False, True, True]
    assert blanks_too.X.equals(genehive.read(frame, values=values, gaps="undetected").X)


def test_patients_in_the_second_channel_are_groups():
    data = genehive.read(table(**{"patient id (ch2)": list("ppqqrr")}))
    assert data.groups.tolist() == list("ppqqrr")


def test_a_new_cohort_is_read_as_the_training_one_was():
    asked = read(label_column="site", merge={"soft": ["liver", "lung, left"]}).asked
    new = table(site=["liver", "liver", "bone", "bone", "", "liver"])
    cohort = genehive.read(new.iloc[:, :3], new.iloc[:, 3:], asked=asked, needs_labels=False)
    assert cohort.y.tolist() == ["soft", "soft", "bone", "bone", None, "soft"]


def test_labels_that_are_given_come_before_the_training_column():
    labels = pd.Series(list("xxxyyy"), list("abcdef"))
    asked = read(label_column="site").asked
    assert genehive.read(table(), labels, asked=asked, needs_labels=False).classes == ["x", "y"]


@pytest.mark.parametrize(("status", "events"), [([1, 2, 2, 1, 2, 1], 3), (list("uvuvuv"), None)])
def test_a_new_cohort_has_the_training_survival_or_a_reason(status, events):
    def survival(status, **options):
        both = table(status=status, months=range(1, 7))
        return genehive.read(both.iloc[:, :3], both.iloc[:, 3:], **options)

    asked = survival([2, 2, 1, 1, 1, 1], time_column="months", event_column="status=2").asked
    cohort = survival(status, asked=asked, needs_labels=False)
    if events:
        assert cohort.survival["event"].sum() == events
    else:
        assert not cohort.has_outcome
        assert "The outcome was not read" in cohort.notes[-1]


def test_a_cohort_to_be_called_may_lack_a_merged_class():
    with pytest.raises(InputError, match="Unknown class 'V'"):
        read(merge="late=IV,V")
    assert "late" in read(merge="late=IV,V", needs_labels=False).classes


def with_columns(columns, **options):
    X = pd.DataFrame(np.arange(12.5, 24).reshape(6, 2), list("uvwxyz"), ["A1", "B2"])
    return genehive.read(X, labels=pd.DataFrame(columns, X.index), **options)


def test_a_stage_covers_its_lettered_parts():
    stages = [f"Stage {each}" for each in ("IA", "I", "IIB", "IIIA", "IIIC1", "IV")]
    data = with_columns({"class": stages}, merge=["early=I,II", "late=III,IV"])
    assert data.y.tolist() == ["early"] * 3 + ["late"] * 3
    assert with_columns({"class": stages}, where="class=IA,III").X.index.tolist() == list("uxy")


def test_a_mapping_may_give_a_bound():
    data = with_columns({"class": list("ababab"), "age": range(50, 56)}, where={"age": ">=53"})
    assert data.X.index.tolist() == list("xyz")


def test_times_may_lie_in_two_columns():
    sheet = {
        "death": [3, None, 5] * 2,
        "seen": [2, 7, None] * 2,
        "e": ["Dead", "Alive", "Dead"] * 2,
    }
    data = with_columns(sheet, time_column="death,seen", event_column="e")
    assert data.survival["time"].tolist() == [3, 7, 5] * 2


@pytest.mark.parametrize(
    ("name", "entries", "advice"),
    [
        ("e", ["Died of X", "Died of Y", "Living"], "e=Died of X,Died of Y"),
        ("alive", [0, 1, 1], "alive=ENTRY"),
    ],
)
def test_the_advice_on_events_never_names_the_survivors(name, entries, advice):
    with pytest.raises(InputError, match=advice):
        with_columns({"t": range(1, 7), name: entries * 2}, time_column="t", event_column=name)
