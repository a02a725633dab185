"""A folder, or a list of files, with a file for each sample."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from genehive.contracts import Floats
from genehive.errors import InputError, counted, listing
from genehive.reading import Grid, Matrix, Source, arrange, check_size, names
from genehive.reading.loading import DAMAGE, load
from genehive.reading.matching import match_genes
from genehive.reading.tables import named
from genehive_plugins.readers import dialect

_OUTPUTS = (
    r"star_gene_counts\.tsv|genes\.results|quant\.genes\.sf|quant\.sf|abundance\.tsv"
    r"|readspergene\.out\.tab|isoforms\.results|mirnas\.quantification\.txt|\.rcc|htseq[._]counts?"
).split("|")
"""How quantifiers end the names of their results, with genes before transcripts."""

_TEXT = re.compile(r"(?i)\.(txt|tsv|csv|tab|counts?|cnt|out|htseq)$")
_DEPTH = 3
_MOST_COLUMNS = 20
_LEAST_SHARED = 0.9


def read(source: Source) -> Matrix:
    if source.members:
        folders = (_sample_files(path)[0] if path.is_dir() else [path] for path in source.members)
        return _stacked([path for paths in folders for path in paths], source)
    paths, others = _sample_files(source.path)
    cohort = _stacked(paths, source)
    note = (
        f"Left out, as files of another kind: {listing(names.tidy(each.name) for each in others)}."
    )
    return replace(cohort, notes=(*cohort.notes, note)) if others else cohort


def _sample_files(folder: Path) -> tuple[list[Path], list[Path]]:
    """Return the most numerous kind of table in a folder, and the tables that may be strays."""
    found = (path for depth in range(_DEPTH) for path in folder.glob("*/" * depth + "*"))
    files = {
        path: (path.stem if path.suffix in (".gz", ".bz2", ".xz") else path.name).lower()
        for path in sorted(found)
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(folder).parts)
    }
    outputs = [
        [path for path, name in files.items() if re.search(rf"{ending}(\.txt)?$", name)]
        for ending in _OUTPUTS
    ]
    if any(outputs):
        return max(outputs, key=len), []
    texts = [path for path, name in files.items() if _TEXT.search(name)]
    kinds = defaultdict(list)
    for path in texts:
        # Two lines tell a table of counts from a log, a manifest or a sample sheet.
        lines = [line for line in Source(path).start.splitlines()[:-1] if line[:1] != b"#"]
        if len(lines) > 1 and re.search(rb'[\t,; ]"?-?[\d.]+(e[-+]?\d+)?"?\s*$', lines[1]):
            kinds[Path(files[path]).suffix, len(re.findall(rb"[\t,;]", lines[0]))].append(path)
    if not kinds:
        raise InputError("The folder holds no files of one sample each. Name the file to read.")
    paths = max(kinds.values(), key=len)
    return paths, sorted(set(texts) - set(paths))


def _stacked(paths: Sequence[Path], source: Source) -> Matrix:
    first = _sample(paths[0], source)
    genes = first.genes or []
    check_size(len(paths) * len(genes))
    values, shared = np.empty((len(paths), len(genes))), np.ones(len(genes), bool)
    undetected = np.zeros(values.shape, bool)
    notes = dict.fromkeys([f"Read {counted(len(paths), 'file')}, as one sample each."])
    own_names, most = [], len(genes)
    like_first = _shortcut(paths[0], first) if len(paths) > 2 else lambda _: None
    for row, path in enumerate(paths):
        sample = (like_first(path) or _sample(path, source)) if row else first
        theirs, places = sample.genes or [], np.arange(len(genes))
        if theirs is not genes and theirs != genes:
            matches = match_genes(names.made_unique(genes), names.made_unique(theirs))
            shared &= matches.found
            places, most = matches.places, max(most, len(theirs))
        if sample.unit != first.unit or shared.sum() < _LEAST_SHARED * most:
            raise InputError(
                f"{_shown(path, source)} ({counted(len(theirs), 'gene')}) does not list what "
                f"{_shown(paths[0], source)} ({len(genes):,}) does. Give whole files from one "
                "program and one annotation."
            )
        values[row] = sample.values[0, places]
        if sample.undetected is not None:
            undetected[row] = sample.undetected[0, places]
        notes |= dict.fromkeys(sample.notes)
        own_names += named(sample.samples, 1, "s")
    if lost := most - int(shared.sum()):
        notes[f"Left out {counted(lost, 'gene')} that some of the files lack."] = None
        values, undetected = values[:, shared], undetected[:, shared]
    by_path = names.sample_names([str(path.absolute()) for path in paths])
    return replace(
        first,
        values=values,
        samples=by_path,
        genes=list(compress(genes, shared)),
        annotations=_other_ids(paths, by_path, own_names),
        symbols=None if first.symbols is None else list(compress(first.symbols, shared)),
        notes=tuple(notes),
        undetected=undetected if undetected.any() else None,
    )


def _sample(path: Path, source: Source) -> Matrix:
    table = load(replace(source, path=path, members=()))
    matrix = arrange(table, source.samples_in or "columns") if isinstance(table, Grid) else table
    if len(matrix.values) != 1:
        raise InputError(
            f"{_shown(path, source)} holds {len(matrix.values):,} samples, not one. "
            "Name the file to read, or give files of one sample each."
        )
    genes = named(matrix.genes, np.shape(matrix.values)[1], "g")
    return replace(matrix, values=np.asarray(matrix.values), genes=genes)


def _shortcut(path: Path, first: Matrix) -> Callable[[Path], Matrix | None]:
    """Learn from one file which cells to take of every file with the same heading and rows.

    A cohort has up to thousands of files, and this spares four fifths of the time for each.
    """

    def cells(path: Path, columns: Sequence[str] = ()) -> pa.Table:
        source = Source(path)
        source.check_size()
        comments = int(source.start.startswith(b"#"))
        as_text = {f"f{place}": pa.string() for place in range(_MOST_COLUMNS)}
        with source.open() as stream:
            return pa.csv.read_csv(
                stream,
                pa.csv.ReadOptions(
                    use_threads=False, skip_rows=comments, autogenerate_column_names=True
                ),
                pa.csv.ParseOptions(delimiter="\t"),
                pa.csv.ConvertOptions(column_types=as_text, include_columns=columns),
            )

    def values(column: pa.ChunkedArray) -> Floats:
        return np.asarray(column.filter(rows).cast("float64"))[None]

    def is_measure(column: pa.ChunkedArray) -> bool:
        with suppress(pa.ArrowException):
            return np.array_equal(values(column), first.values)
        return False

    def read_alike(path: Path) -> Matrix | None:
        with suppress(pa.ArrowException, InputError, *DAMAGE):
            ids, column = cells(path, ["f0", *fits]).columns
            if ids == model["f0"] and column[0] == model[fits[0]][0]:
                return replace(first, values=values(column))
        return None

    def read_bare(path: Path) -> Matrix | None:
        """HTSeq writes genes and counts, under no heading."""
        with suppress(pa.ArrowException, InputError, *DAMAGE):
            ids, *columns = cells(path).columns
            if ids == model["f0"] and len(columns) == 1:
                name = names.sample_names([str(path.absolute())])
                return replace(first, values=values(columns[0]), samples=name)
        return None

    with suppress(pa.ArrowException):
        model = cells(path)
        rows = pc.is_in(model["f0"], pa.array(first.genes, pa.string()))
        fits = [name for name in model.column_names if is_measure(model[name])]
        if len(fits) == 1 and not dialect.is_number(str(model[fits[0]][0])):
            return read_alike
        if fits == ["f1"] == model.column_names[1:] and rows[0].as_py():
            return read_bare
    return lambda _: None


def _other_ids(
    paths: Sequence[Path], samples: list[str], own: list[str]
) -> dict[str, Sequence[str]]:
    """Return what else a sample sheet may call the samples, such as GDC's File ID."""
    endings = re.findall(r"(?=([._-].*))", samples[0])
    ending = next((each for each in endings if all(name.endswith(each) for name in samples)), "")
    ids = {
        "short name": [name.removesuffix(ending) for name in samples],
        "folder": [path.absolute().parent.name for path in paths],
        "name in the file": own,
        "accession": [re.sub(r"^(GSM\d+|[SED]RR\d+).*", r"\1", name) for name in samples],
    }
    return {
        key: each for key, each in ids.items() if each != samples and len(set(each)) == len(each)
    }


def _shown(path: Path, source: Source) -> str:
    return names.tidy(str(path.relative_to(source.path)))
