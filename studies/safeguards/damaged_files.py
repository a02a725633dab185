"""Reading damaged files.

Small files of every text format are damaged at random, and read as data, labels or an annotation.
Each must be read, or refused in one line.
"""

import random
import re
import runpy
import tempfile
import traceback
import warnings
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from studies.common import Study

import genehive
from genehive.inspection import inspect, prepare
from genehive_plugins.readers import delimited

TESTS = Path(__file__).parents[2] / "tests" / "plugins" / "readers"
SPLINTERS = [
    *"\t\n\r,;|\"'{}#!^%@=:. -9x\0\x1b\u00e9\u2212\u00b2\ufeff",
    *("", "NA", "inf", "1e308", "1,5", "class", "sample", "gene", "patient", "Total", "9" * 30),
]
OPTIONS = [
    *[{}] * 4,
    {"samples_in": "rows"},
    {"samples_in": "columns"},
    {"label_column": "class"},
    {"group_column": "sample", "batch_column": "G1"},
    {"decimal": "comma"},
    {"annotation": {"G1": "A", "G3": "A"}},
    {"known_genes": ["G1", "TNMD"]},
    {"classes": "ALL,AML", "positive_class": "AML"},
]


def seed_files():
    files = runpy.run_path(str(TESTS / "test_formats.py"))["TEXTS"]
    tables = runpy.run_path(str(TESTS / "test_delimited.py"))
    laboratory = runpy.run_path(str(TESTS / "test_laboratory_files.py"))
    for name, (_, top, row, bottom) in laboratory["PROGRAMS"].items():
        files[f"{name}.txt"] = top + "".join(row.format(g=f"G{n}", n=n) for n in (1, 7, 3)) + bottom
    return files | {
        "wells.csv": laboratory["WELLS"],
        "rows.csv": tables["ROWS"],
        "columns.csv": tables["COLUMNS"],
        "european.csv": tables["european"](tables["COLUMNS"]),
        "classes.cls": "4 2 1\n# ALL AML\n0 1 0 1\n",
        "sheet.csv": "id,patient,kind\na,p,x\nb,p,y\nc,q,x\nd,r,y\n",
        "probes.chip": "Probe Set ID\tGene Symbol\tGene Title\nG1\tA\ta\nG2\t---\tb\n",
    }


def damaged(text, rng):
    pieces = re.split(rng.choice([r"()", r"([\t,;\n ])", r"(?<=\n)"]), text)
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        at = rng.randrange(len(pieces) + 1)
        removed = rng.choice([0, 1, 1, 1, 4, len(pieces)])
        pieces[at : at + removed] = [
            rng.choice(SPLINTERS if rng.random() < 0.8 else pieces or [""])
        ]
    return "".join(pieces)


def attempt(path, sound, rng):
    """Read a file as data, as labels or as an annotation, and say how that went."""
    role = rng.choice(["path", "path", "path", "labels", "annotation"])
    # Small blocks put block edges, and the path for large files, within reach of a small file.
    block, large = rng.choice([20, 100_000]), rng.choice([0, 100_000])
    try:
        with patch.multiple(delimited, _BLOCK_CHARACTERS=block, _LARGE_FILE_BYTES=large):
            dataset = genehive.read(**rng.choice(OPTIONS) | {"path": sound, role: path})
        inspect(dataset)
        prepare(dataset)
    except genehive.InputError as error:
        return "refused" if str(error).isprintable() else f"unprintable: {error!r}"
    return "read"


def main():
    study = Study(__doc__, seed=0)
    rng, files, outcomes = random.Random(study.seed), seed_files(), Counter()
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="error"):
        sound = Path(folder, "sound.csv")
        sound.write_text(files["table.csv"])
        for _ in range(study.size(40_000, quick=300)):
            name = rng.choice(list(files))
            path, text = Path(folder, name), damaged(files[name], rng)
            path.write_bytes(text.encode())
            try:
                outcomes[attempt(path, sound, rng)] += 1
            except Exception as error:
                frames = traceback.extract_tb(error.__traceback__)
                ours = [frame for frame in frames if "site-packages" not in frame.filename][-1]
                fault = f"{type(error).__name__} at {Path(ours.filename).name}:{ours.lineno}"
                if not outcomes[fault]:
                    print(f"{fault}: {error}\n  {name}: {text!r}")
                outcomes[fault] += 1
    study.show("Outcomes", [{"outcome": key, "files": count} for key, count in outcomes.items()])
    assert set(outcomes) <= {"read", "refused"}


if __name__ == "__main__":
    main()
