"""The fixtures book.xls (written by xlwt) and book.ods (odfpy) hold what ``SHEETS`` does.

locked.xlsx is a workbook of one cell, encrypted with msoffcrypto-tool.
"""

import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import genehive
from genehive.errors import InputError
from genehive.inspection import inspect

FIXTURES = Path(__file__).parent / "workbooks"
SAMPLES, CLASSES = ["007", "b", "c", "d"], ["ALL", "ALL", "AML", "AML"]
GENES = ["G1", "G2", "G3"]
COUNTS = [[1, 0, 3], [4, 5, 0], [0, 8, 9], [10, 11, 1200]]
MATRIX = [["gene", *SAMPLES], *map(list, zip(GENES, *COUNTS, strict=True))]
LABELS = [["sample", "class"], *map(list, zip(SAMPLES, CLASSES, strict=True))]
SHEETS = {
    "Read me": [["field", "meaning"], *([name, "as usual"] for name in ["class", *"uvwxyz"])],
    "Values": [["Table S1"], [], *([None, *row] for row in MATRIX)],
    "Samples": [LABELS[0], *LABELS[:0:-1]],
    "Genes": [["ID", "Gene Symbol"], *([f"G{number}", f"S{number}"] for number in range(9))],
}


def book(sheets, change=lambda workbook: None):
    workbook = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    change(workbook)
    workbook.save("book.xlsx")
    return "book.xlsx"


def assert_read(data):
    np.testing.assert_array_equal(data.X, COUNTS)
    assert [each.tolist() for each in (*data.X.axes, data.y)] == [SAMPLES, GENES, CLASSES]


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_one_workbook_holds_notes_values_labels_and_symbols(suffix):
    path = book(SHEETS) if suffix == "xlsx" else FIXTURES / f"book.{suffix}"
    data = genehive.read(path, path, annotation=path)
    assert_read(data)
    assert data.symbols.tolist() == ["S1", "S2", "S3"]


def test_two_matrices():
    path = book({"Raw": MATRIX[:3], "Normalised": MATRIX, "Samples": LABELS})
    with pytest.raises(InputError, match=r"Raw, Normalised.*--worksheet"):
        genehive.read(path)
    assert_read(genehive.read(path, path, worksheet="normalised"))


def test_two_sample_sheets_are_refused_until_one_is_hidden():
    old = [LABELS[0], *([name, "other"] for name in [*SAMPLES, "e"])]
    sheets = {"Values": MATRIX, "Old": old, "New": LABELS}
    with pytest.raises(InputError, match="class column: Old, New"):
        genehive.read(book(sheets), "book.xlsx")
    path = book(sheets, lambda workbook: setattr(workbook["Old"], "sheet_state", "hidden"))
    assert_read(genehive.read(path, path))


@pytest.mark.parametrize(
    "aside",
    [
        [["class", "n"], ["ALL", 2], ["AML", 2]],
        [["Variable", "Type"], *([name, "text"] for name in "uvwxyz")],
    ],
    ids=["tally", "data dictionary"],
)
def test_a_sheet_without_sample_ids_is_not_the_labels(aside):
    path = book({"Values": MATRIX, "Aside": aside, "Samples": LABELS})
    assert_read(genehive.read(path, path))


def test_the_label_column_shows_which_sheet_is_meant():
    other = [["sample", "relapse"], *LABELS[1:]]
    path = book({"Values": MATRIX, "First": [LABELS[0], ["b", "x"]], "Second": other})
    assert_read(genehive.read(path, path, "relapse"))


@pytest.mark.parametrize(
    ("title", "spans"), [("Samples", ["B2:B3", "B4:B5"]), ("Values", ["B2:C2", "D2:E2"])]
)
def test_a_merged_cell_labels_every_sample_that_it_spans(title, spans):
    def merge(workbook):
        for span in spans:
            workbook[title].merge_cells(span)

    values = [MATRIX[0], ["class", *CLASSES], *MATRIX[1:]]
    path = book({"Values": values, "Samples": LABELS}, merge)
    assert_read(genehive.read(path, path if title == "Samples" else None))


def test_a_merged_title_is_no_header():
    sheets = {"Values": [["Table S1"], *MATRIX], "Samples": LABELS}
    path = book(sheets, lambda workbook: workbook["Values"].merge_cells("A1:E1"))
    assert_read(genehive.read(path, path))


def test_a_far_cell_counts_only_if_it_is_filled():
    def format_far_cell(workbook):
        workbook["Values"]["AMJ1048576"].number_format = "0.00"

    assert_read(genehive.read(book(SHEETS, format_far_cell), "book.xlsx"))
    with pytest.raises(InputError, match="stray cell at XFD6000"):
        genehive.read(book(SHEETS, lambda workbook: workbook["Values"].cell(6000, 16384, 1)))


def test_a_comment_is_not_taken_for_a_header_of_numbered_genes():
    rows = [["# Source: lab"], ["sample", "class", 11, 12, 13], ["a", "x", 0.5, 1.5, 2.5]]
    data = genehive.read(book({"Values": rows}))
    assert data.X.to_dict("index") == {"a": {"11": 0.5, "12": 1.5, "13": 2.5}}


def test_decimal_comma_is_about_text_cells_only():
    path = book({"Values": [["gene", "a", "b"], ["G1", 1.125, "2,5"]]})
    assert genehive.read(path, decimal="comma").X["G1"].tolist() == [1.125, 2.5]


def test_a_series_matrix_saved_as_a_workbook_keeps_its_classes():
    rows = [
        ["!Sample_geo_accession", *SAMPLES],
        ["!Sample_characteristics_ch1", *(f"diagnosis: {name}" for name in CLASSES)],
        ["!series_matrix_table_begin"],
        *MATRIX,
        ["!series_matrix_table_end"],
    ]
    assert_read(genehive.read(book({"GSE1": rows})))


def test_symbols_that_a_spreadsheet_turned_into_dates_stay_apart():
    march = datetime.datetime(2024, 3, 1)
    rows = [MATRIX[0], [march, *MATRIX[1][1:]], MATRIX[2], [march, *MATRIX[3][1:]]]
    data = genehive.read(book({"Values": rows}))
    np.testing.assert_array_equal(data.X, COUNTS)
    found = {finding.kind: finding.genes for finding in inspect(data).findings}
    assert found["date-like-genes"] == ("2024-03-01", "2024-03-01__2")


def test_a_workbook_that_is_empty_or_locked():
    with pytest.raises(InputError, match="No visible sheet holds a table"):
        genehive.read(book({}))
    with pytest.raises(InputError, match="has a password"):
        genehive.read(FIXTURES / "locked.xlsx")
