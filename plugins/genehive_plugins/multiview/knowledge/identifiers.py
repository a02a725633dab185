"""Brings the sources' identifiers to one name for each gene: its symbol, where that is known."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from genehive.contracts import Ints
from genehive.errors import InputError, listing
from genehive_plugins.multiview.knowledge.files import head, not_a, opened, table

_LEAST_OVERLAP = 0.05


class Aliases(dict[str, str]):
    """Other names of genes. An identifier that has no entry is a name itself."""

    def learn(self, pairs: Mapping[str, str]) -> None:
        """Add aliases. Earlier ones win."""
        self.update({alias: name for alias, name in pairs.items() if name} | self)

    def name_of(self, identifier: str) -> str:
        # Twice, since STRING or UniProt may lead to a symbol that has since been replaced.
        name = self.get(accession(identifier)) or accession(identifier)
        return self.get(name, name)

    def encode(self, *columns: pd.Series) -> tuple[pd.Index, list[Ints]]:
        """Return the genes in these categorical columns, and each column as positions in them."""
        named = [[self.name_of(each) for each in column.cat.categories] for column in columns]
        genes = pd.Index(sorted(set().union(*named)))
        return genes, [
            genes.get_indexer(names)[column.cat.codes].astype(np.int64)
            for names, column in zip(named, columns, strict=True)
        ]


def accession(identifier: str) -> str:
    """Take ``P04637`` out of ``sp|P04637|P53_HUMAN`` or ``uniprotkb:P04637``."""
    identifier = identifier.strip()
    if identifier.startswith(("sp|", "tr|")):
        return identifier.split("|")[1]
    return identifier.removeprefix("uniprotkb:")


def read_protein_info(path: Path) -> dict[str, str]:
    """Read STRING's info file, or any table that starts with an identifier and a symbol."""
    what = "a table of protein identifiers and symbols"
    if "\t" not in head(path, what)[0]:
        raise not_a(path, what, "its columns are not separated by tabs")
    with opened(path, what) as stream:
        rows = table(stream, {0: "protein", 1: "symbol"})
    return dict(zip(rows.protein, rows.symbol, strict=True))


def read_gene_info(path: Path) -> dict[str, str]:
    """Read NCBI's gene_info: Entrez IDs, and the synonyms that name one gene only."""
    what = "NCBI's gene_info"
    header = head(path, what)[0].split("\t")
    wanted = ("GeneID", "Symbol", "Synonyms")
    if not set(wanted) <= set(header):
        raise not_a(path, what, f"it lacks one of the columns {listing(wanted)}")
    with opened(path, what) as stream:
        genes = table(stream, {header.index(name): name for name in wanted}, skiprows=1, dtype=str)
    others = genes.assign(alias=genes.Synonyms.str.split("|")).explode("alias")
    others = others[~others.alias.isin(genes.Symbol)].drop_duplicates("alias", keep=False)
    return dict(zip(others.alias, others.Symbol, strict=True)) | dict(
        zip(genes.GeneID, genes.Symbol, strict=True)
    )


def check_overlap(
    ours: Collection[str], our_label: str, theirs: Collection[str], their_label: str, remedy: str
) -> None:
    """Refuse two lists of identifiers that share almost none of the shorter."""
    ours, theirs = set(ours), set(theirs)
    shared = len(ours & theirs)
    if shared < max(2, _LEAST_OVERLAP * min(len(ours), len(theirs))):
        raise InputError(
            f"Only {shared:,} identifiers are in both {our_label} ({_examples(ours)}) and "
            f"{their_label} ({_examples(theirs)}). {remedy}"
        )


def _examples(names: Iterable[str]) -> str:
    ordered = sorted(names)
    spread = ordered[len(ordered) // 6 :: max(len(ordered) // 3, 1)][:3]
    return f"such as {listing(map(repr, spread))}" if spread else "which has none"
