"""Damage small files of every text format at random. Only an InputError of one line may come out.

python studies/safeguards/damaged_files.py [--quick] [--out FILE]
"""

import argparse
import random
import re
import runpy
import tempfile
import traceback
import warnings
from collections import Counter
from pathlib import Path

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
    delimited._BLOCK_CHARACTERS = rng.choice([20, 100_000])
    delimited._LARGE_FILE_BYTES = rng.choice([0, 100_000])
    try:
        dataset = genehive.read(**rng.choice(OPTIONS) | {"path": sound, role: path})
        inspect(dataset)
        prepare(dataset)
    except genehive.InputError as error:
        return "refused" if str(error).isprintable() else f"unprintable: {error!r}"
    return "read"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="300 files instead of 40,000")
    parser.add_argument("--out", type=Path, help="the table; in a full run, damaged_files.md")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    rng, files, outcomes = random.Random(given.seed), seed_files(), Counter()
    warnings.simplefilter("error")
    with tempfile.TemporaryDirectory() as folder:
        sound = Path(folder, "sound.csv")
        sound.write_text(files["table.csv"])
        for _ in range(300 if given.quick else 40_000):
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
    rows = (f"| {outcome} | {count:,} |\n" for outcome, count in outcomes.most_common())
    print(table := "| outcome | damaged files |\n|---|---|\n" + "".join(rows))
    if given.out or not given.quick:
        (given.out or Path(__file__).with_suffix(".md")).write_text(table)
    raise SystemExit(len(set(outcomes) - {"read", "refused"}))


if __name__ == "__main__":
    main()
