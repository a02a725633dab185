"""The one rule by which gene names are matched: of models, lists, annotations and cohorts.

A name is matched as written; else without what follows its Ensembl or RefSeq ID; else also without
the dots and the X that R puts in; else also in any case. The strictest spelling that matches
decides, and if it matches several genes, none is taken.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from genehive.contracts import Bools, Floats, Ints
from genehive.errors import listing
from genehive.reading.names import unsuffixed

_VERSION = re.compile(
    r"(?im)^(ENS[A-Z]*\d+|[NX][MRP]_\d+)(?:\.\d+(?:_\d+\b)?)?(?:[_|](?!PAR_Y|_)\S+)?"
)
_NOT_IN_R = re.compile(r"[^\w\n]")
_PREFIX_OF_R = re.compile(r"(?m)^[Xx](?=[\d._])")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(
    rf"(?i)x?\d\d?[-. ]{_MONTH}([-. ]\d+)?|{_MONTH}[- ]\d\d|\d\d?[/.]\d\d?[/.]\d{{4}}"
    r"|\d{4}-\d\d-\d\d([ T]00:00:00)?"
)
_DATE_SERIAL = re.compile(r"[34]\d{4}")
_READS_AS_DATE = re.compile(rf"(?i){_MONTH}(t|c|ch)?-?\d\d?")

Symbols: TypeAlias = Mapping[str, str] | pd.Series | None


@dataclass(frozen=True)
class Matches:
    """Where each wanted gene lies among those on offer.

    Parameters
    ----------
    places
        For each wanted gene its place, or its first probe's; -1 if it was not found.
    probes
        For the wanted genes that were found by symbol, by their own place: all their probes.
    ambiguous
        The wanted genes that were not taken because several names fit, with those names.
    """

    wanted: Sequence[str]
    offered: Sequence[str]
    places: Ints
    probes: dict[int, list[int]] = field(default_factory=dict)
    ambiguous: dict[str, list[str]] = field(default_factory=dict)

    @property
    def found(self) -> Bools:
        return self.places >= 0

    @property
    def by_symbol(self) -> bool:
        return bool(self.probes)

    @property
    def absent(self) -> list[str]:
        return [self.wanted[at] for at in np.flatnonzero(~self.found).tolist()]

    @property
    def all_places(self) -> Ints:
        """Every matched place once, in the order wanted, with all the probes of a symbol."""
        each = (self.probes.get(at, [place]) for at, place in enumerate(self.places.tolist()))
        return np.fromiter(dict.fromkeys(at for some in each for at in some if at >= 0), np.int64)

    def take(self, values: Floats) -> Floats:
        """Return a column for each wanted gene, of NaN for one that was not found."""
        taken = values.take(self.places, axis=1)
        taken[:, ~self.found] = np.nan
        for at, probes in self.probes.items():
            if len(probes) > 1:
                # Each sample takes its own brightest probe, so that the batch has no say.
                taken[:, at] = np.fmax.reduce(values[:, probes], axis=1)
        return taken

    def why_absent(self, genes: Iterable[str] | None = None) -> str:
        """Return sentences, each after a space, on those absent genes that have a known cause."""
        absent = self.absent if genes is None else list(genes)
        text = ""
        unclear = [gene for gene in absent if gene in self.ambiguous]
        if unclear:
            cases = (f"{gene} fits {' and '.join(self.ambiguous[gene][:3])}" for gene in unclear)
            text += f" The match is ambiguous: {listing(cases, 3)}. Give each gene one name."
        dates = date_like(absent)
        if any(map(_READS_AS_DATE.fullmatch, absent)):
            dates += date_like(self.offered)
        if dates:
            text += (
                f" A spreadsheet has turned gene names into dates ({listing(dates, 3)}). "
                "Restore them from the original file."
            )
        return text


def match_genes(
    wanted: Iterable[str],
    offered: Iterable[str],
    *,
    wanted_symbols: Symbols = None,
    offered_symbols: Symbols = None,
    any_probe: bool = False,
) -> Matches:
    """Find genes by name, and by symbol if most names are missing, as on another platform.

    Otherwise one probe could stand in for another. ``any_probe`` is for a user's list of genes,
    in which each name that is not found is tried as a symbol.
    """
    matches = _by_name(list(wanted), list(offered))
    other_platform = 2 * matches.found.sum() < min(len(matches.wanted), len(matches.offered))
    if matches.found.all() or not (any_probe or other_platform):
        return matches
    probes_of = defaultdict(list)
    for place, symbols in enumerate(_symbols(matches.offered, offered_symbols)):
        for symbol in symbols:
            probes_of[symbol].append(place)
    places, probes = matches.places.copy(), {}
    for at, symbols in enumerate(_symbols(matches.wanted, wanted_symbols)):
        found = [place for symbol in symbols for place in probes_of.get(symbol, ())]
        if found and places[at] < 0 and matches.wanted[at] not in matches.ambiguous:
            places[at], probes[at] = found[0], found
    return replace(matches, places=places, probes=probes)


def loosest(genes: Iterable[str]) -> list[str]:
    """Return what all spellings of each gene share."""
    return _spellings(list(genes))[-1]


def date_like(genes: Sequence[str]) -> list[str]:
    """Return the names that a spreadsheet seems to have made dates of, as 1-Mar of MARCH1."""
    stems = list(map(unsuffixed, genes))
    few_numbers = sum(map(str.isdigit, stems)) < len(stems) / 10
    return [
        gene
        for gene, stem in zip(genes, stems, strict=True)
        if _DATE.fullmatch(stem) or (few_numbers and _DATE_SERIAL.fullmatch(stem))
    ]


def _spellings(genes: list[str]) -> list[list[str]]:
    """Spell the names ever more loosely. As one text they take a fraction of the time."""
    bare = _VERSION.sub(r"\1", "\n".join(gene.replace("\n", " ") for gene in genes))
    dotted = _PREFIX_OF_R.sub("", _NOT_IN_R.sub(".", bare))
    return [text.split("\n")[: len(genes)] for text in (bare, dotted, dotted.casefold())]


def _by_name(wanted: list[str], offered: list[str]) -> Matches:
    place_of = {gene: place for place, gene in enumerate(offered)}
    places = np.array([place_of.get(gene, -1) for gene in wanted], np.int64)
    ambiguous: dict[str, list[str]] = {}
    if (places >= 0).all():
        return Matches(wanted, offered, places)
    # Repeats of a name are told apart by their order, which means nothing once some are gone.
    thinned = {unsuffixed(gene) for gene in wanted if "__" in gene and gene not in place_of}
    thinned = {stem for stem in thinned if f"{stem}__2" in place_of}
    for at, gene in enumerate(wanted if thinned else ()):
        if (stem := unsuffixed(gene)) in thinned:
            places[at], ambiguous[gene] = -1, [stem, f"{stem}__2"]
    for ours, theirs in zip(_spellings(wanted), _spellings(offered), strict=True):
        seekers = defaultdict(list)
        for at in np.flatnonzero(places < 0).tolist():
            if wanted[at] not in ambiguous:
                seekers[ours[at]].append(at)
        taken, fits = set(places.tolist()), defaultdict(list)
        for place, spelling in enumerate(theirs):
            if spelling in seekers and place not in taken:
                fits[spelling].append(place)
        for spelling, found in fits.items():
            rivals = seekers[spelling]
            if len(found) == len({wanted[at] for at in rivals}) == 1:
                places[rivals] = found[0]
                continue
            for at in rivals:
                others = [wanted[each] for each in rivals[:3] if wanted[each] != wanted[at]]
                ambiguous[wanted[at]] = [offered[place] for place in found[:3]] + others
    return Matches(wanted, offered, places, ambiguous=ambiguous)


def _symbols(genes: Sequence[str], symbols: Symbols) -> list[list[str]]:
    """A probe may have several symbols. One with none goes by its name, which may be a symbol."""
    known = {} if symbols is None else dict(symbols.items())
    given = (known.get(gene) for gene in genes)
    parts = [
        (symbol if isinstance(symbol, str) and symbol else unsuffixed(gene)).split("///")
        for gene, symbol in zip(genes, given, strict=True)
    ]
    spelt = iter(loosest(part.strip() for some in parts for part in some))
    return [[next(spelt) for _ in some] for some in parts]
