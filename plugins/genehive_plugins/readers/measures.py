"""Tables with several measures of each sample: of quantifiers, NanoString and MaxQuant.

A column is headed by its measure alone if the file has one sample, else by measure and sample.
"""

import re
from collections import defaultdict

import numpy as np

from genehive.contracts import Bools
from genehive.errors import listing, unknown_name
from genehive.reading import Grid, Matrix, Source, names
from genehive.reading.layout import is_gene, refuse_words

Measures = dict[str, dict[str, int]]
"""For each measure, the column of each sample."""

STAR_HEADER = ["gene_id", "unstranded", "forward", "reverse"]

_UNITS = {
    measure: unit
    for unit, measures in (
        ("counts", "unstranded,numreads,est_counts,expected_count,raw_count,read_count,readcount"),
        ("intensity", "lfq intensity,maxlfq intensity,reporter intensity corrected"),
        ("intensity", "reporter intensity,intensity,ibaq"),
        ("counts", "counts,count,stranded_first,stranded_second,forward,reverse"),
        ("tpm", "tpm,tpm_unstranded,reads_per_million_mirna_mapped"),
        ("tpm", "fpkm,rpkm,fpkm_unstranded,fpkm_uq_unstranded"),
        (None, "scaled_estimate,value,peptides,ms/ms count,spectral count"),
    )
    for measure in measures.split(",")
}
"""The measures, best first."""

_MEASURE = "|".join(sorted(_UNITS, key=len, reverse=True))
_HEADING = re.compile(rf"(?i)({_MEASURE})(?:[ ._:]+(.+))?|(.+?)[ ._:]+({_MEASURE})")
_MARKS_NO_GENE = ("reverse", "decoy", "potentialcontaminant", "contaminant", "onlyidentifiedbysite")
_WIDEST_TABLE, _WIDEST_SAMPLE = 30_000, 20
_SHARE_OF_ONE_STRAND = 0.8


def find(header: list[str]) -> Measures:
    """Return the measures in a header, best first, or nothing if it is a plain matrix's."""
    of_samples = names.heads_ids(header[0]) and names.heading(header[0]) != "id"
    if of_samples or len(header) > _WIDEST_TABLE:
        return {}
    found: Measures = defaultdict(dict)
    others = []
    for place, name in enumerate(header[1:], 1):
        if match := _HEADING.fullmatch(name):
            found[(match[1] or match[4]).lower()][match[2] or match[3] or ""] = place
        else:
            others.append(name)
    ordered = {measure: found[measure] for measure in _UNITS if measure in found}
    fewest = 1 if names.heads_genes(header[0]) else 2
    for columns in ordered.values():
        samples = set(columns) - {""}  # the column that names no sample is their total
        alike = {
            measure: {sample: place for sample, place in each.items() if sample}
            for measure, each in ordered.items()
            if len(samples.intersection(each)) >= fewest
        }
        if len(alike) > 1:
            return alike
    alone = {measure: {"": each[""]} for measure, each in ordered.items() if "" in each}
    if len(header) > _WIDEST_SAMPLE or any(names.is_a(names.LABEL, name) for name in others):
        return {}
    about_genes = all(names.is_a(names.ABOUT_GENES, name) for name in others)
    return alone if len(alone) > 1 or (about_genes and len(ordered) == 1) else {}


def chosen(measures: Measures, source: Source) -> str:
    """Return the measure that ``--layer`` names or begins, or else the best."""
    wanted = (source.layer or "").lower()
    if not (begun := [measure for measure in measures if measure.startswith(wanted)]):
        raise unknown_name("layer", wanted, measures)
    return wanted if wanted in measures else begun[0]


def matrix_of(grid: Grid, measures: Measures, source: Source) -> Matrix:
    header = list(map(names.heading, grid.header))
    key = header.index("name") if header[0] == "codeclass" and "name" in header else 0
    ids = grid.column(key)
    rows = is_gene(ids) & ~_is_control(grid, header)
    measure = chosen(measures, source)
    if grid.header == STAR_HEADER and not source.layer:
        measure = _strand(grid.numbers[rows])
    places = list(measures[measure].values())
    refuse_words(grid, rows, np.isin(np.arange(len(header)), places), ids)

    notes = list(grid.notes)
    if len(measures) > 1:
        shown = _HEADING.sub(r"\1\4", grid.header[places[0]])
        others = listing(name for name in measures if name != measure)
        notes.append(f"The values are those headed {shown}; --layer takes {others}.")
    genes = np.array(ids, object)
    if not rows.all():
        notes.append(
            f"Rows that are not genes: {listing((each[:30] for each in genes[~rows]), 4)}."
        )
    transcripts = header[0] in ("transcriptid", "targetid") or "numreads" in measures
    transcripts &= not re.search(r"\bgenes\b", source.name) and not ids[-1].startswith("ENSG")
    if transcripts and ids[-1].endswith("|"):  # GENCODE lists further names after the ID
        genes = np.array([name.partition("|")[0] for name in ids], object)
    symbols = [at for at, name in enumerate(header) if at != key and names.SYMBOL.fullmatch(name)]
    undetected = grid.undetected(rows, places)
    return Matrix(
        grid.numbers[:, places][rows].T,
        [
            each or names.sample_names([str(source.path.absolute())])[0]
            for each in measures[measure]
        ],
        genes[rows].tolist(),
        symbols=np.array(grid.column(symbols[0]), object)[rows].tolist() if symbols else None,
        notes=tuple(notes),
        unit=_UNITS[measure],
        undetected=None if undetected is None else undetected.T,
        transcripts=transcripts,
        layered=True,
    )


def _is_control(grid: Grid, header: list[str]) -> Bools:
    """Mark NanoString's control probes, and MaxQuant's decoys and contaminants."""
    marked = np.zeros(len(grid.numbers), bool)
    for place, name in enumerate(header):
        if name == "codeclass":
            kinds = map(str.lower, grid.column(place))
            marked |= [not kind.startswith(("endogenous", "housekeeping")) for kind in kinds]
        elif name in _MARKS_NO_GENE and place in grid.word_columns:
            marked |= [cell == "+" for cell in grid.column(place)]
    return marked


def _strand(counts: np.ndarray) -> str:
    """STAR counts three ways. A stranded library has nearly all of its reads on one strand."""
    totals = np.nansum(counts[:, 2:], axis=0)
    stranded = totals.max() > _SHARE_OF_ONE_STRAND * totals.sum()
    return STAR_HEADER[2 + int(totals.argmax()) if stranded else 1]
