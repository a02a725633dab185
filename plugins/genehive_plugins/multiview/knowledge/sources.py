"""Reads the sources of knowledge under one name for each gene, and chooses the genes to keep."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from genehive.errors import InputError
from genehive.reading.annotation import read_annotation
from genehive_plugins.multiview.distances import MOST_GENES
from genehive_plugins.multiview.knowledge import sequences
from genehive_plugins.multiview.knowledge.identifiers import (
    Aliases,
    check_overlap,
    read_gene_info,
    read_protein_info,
)
from genehive_plugins.multiview.knowledge.interactions import Network, read_interactions
from genehive_plugins.multiview.knowledge.ontology import (
    Annotations,
    annotate,
    read_annotation_rows,
    read_ontology,
)

Status = Callable[[str], None]

_REMEDIES = {
    "go": "If one has Entrez IDs, add --gene-info. Check that both are of one species.",
    "interactions": "Add --protein-info for STRING's IDs, --fasta for UniProt's, or --gene-info "
    "for Entrez IDs.",
    "sequences": "Give a --fasta whose headers have GN=SYMBOL, or --protein-info to name them.",
}


@dataclass
class Sources:
    """What was read. ``known`` has the genes of each source that was given."""

    aliases: Aliases
    known: dict[str, pd.Index] = field(default_factory=dict)
    probes: dict[str, str] = field(default_factory=dict)
    annotations: Annotations | None = None
    network: Network | None = None
    hits: Network | None = None
    proteins: dict[str, str] = field(default_factory=dict)


def read_sources(files: Mapping[str, Path], taxon: int, status: Status) -> Sources:
    def path(source: str) -> Path:
        status(f"Reading {files[source].name}")
        return files[source]

    aliases = Aliases()
    if "gene_info" in files:
        aliases.learn(read_gene_info(path("gene_info")))
    if "protein_info" in files:
        aliases.learn(read_protein_info(path("protein_info")))
    if "gaf" in files:
        rows = read_annotation_rows(path("gaf"), taxon)
        named = rows[["gene", "symbol"]].drop_duplicates()
        aliases.learn(dict(zip(named.gene, named.symbol, strict=True)))
    proteins = sequences.read_fasta(path("fasta")) if "fasta" in files else []
    aliases.learn({protein.identifier: protein.symbol for protein in proteins})

    sources = Sources(aliases, proteins=sequences.one_per_gene(proteins, aliases.name_of))
    if "probes" in files:
        symbols = read_annotation(path("probes"))
        sources.probes = {str(probe): aliases.name_of(gene) for probe, gene in symbols.items()}
    if "gaf" in files:
        sources.annotations = annotate(read_ontology(path("go")), rows, aliases)
        sources.known["go"] = sources.annotations.genes
    if "interactions" in files:
        sources.network = Network.of(read_interactions(path("interactions")), aliases)
        sources.known["interactions"] = sources.network.genes
    if proteins:
        sources.known["sequences"] = pd.Index(sorted(sources.proteins))
    if "hits" in files:
        hits = sequences.read_hits(path("hits"))
        sources.hits = Network.of(hits, aliases)
        # A table with self hits lists every protein that was searched.
        if not proteins or (hits.a.to_numpy() == hits.b.to_numpy()).any():
            sources.known["sequences"] = sources.hits.genes
        else:
            remedy = "Give the sequences that were searched."
            check_overlap(sources.hits.genes, "the hits", sources.proteins, "the FASTA", remedy)
    return sources


def choose_genes(sources: Sources) -> pd.Index:
    """Choose the genes: as in the paper those with GO terms, or without GO those of any source."""
    lists = {f"the source {name}": (genes, name) for name, genes in sources.known.items()}
    on_chip = pd.Index(sorted(set(sources.probes.values())))
    label, reference = next((label, genes) for label, (genes, _) in lists.items())
    if sources.probes:
        label, reference = "the probes' genes", on_chip
    for other, (genes, name) in lists.items():
        check_overlap(reference, label, genes, other, _REMEDIES[name])
    genes = sources.known.get("go")
    if genes is None:
        genes = pd.Index(sorted(set().union(*sources.known.values())))
    if sources.probes:
        genes = genes[genes.isin(on_chip)]
    if len(genes) > MOST_GENES:
        raise InputError(
            f"The sources cover {len(genes):,} genes, and the limit is {MOST_GENES:,}. "
            "List those of your platform with --probes."
        )
    return genes
