"""What the UMVMO-select studies share: the knowledge files and the paper's data sets."""

import sys
from pathlib import Path

from genehive.pipeline.resources import load_resources
from genehive_plugins.multiview.knowledge.build import build

SOURCES = {
    "GO": {"go": "go-basic.obo.gz", "gaf": "human.gaf.gz"},
    "PPI": {
        "interactions": "9606.protein.physical.links.v12.0.txt.gz",
        "protein_info": "9606.protein.info.v12.0.txt.gz",
    },
    "sequence": {
        "fasta": "human_swissprot.fasta.gz",
        "hits": "platform_proteins.diamond.outfmt6.tsv.gz",
    },
}
CHIPS = {
    "biolab_prostata": "HG_U95Av2.chip.gz",
    "biolab_dlbcl": "Hu6800.chip.gz",
    "biolab_gse412_partial": "HG_U95Av2.chip.gz",
}


def build_knowledge(study, work, name, sources=tuple(SOURCES)):
    """Build view 2 for a data set's chip, in a folder under ``work``."""
    kinds = [kind for source in sources for kind in SOURCES[source]]
    files = knowledge_files(study, work)
    paths = {kind: files[kind] for kind in kinds if kind in files}
    if study.knowledge:
        paths["probes"] = study.knowledge / CHIPS[name]
        paths["gene_info"] = study.knowledge / "gene_symbols.tsv.gz"
    return build(paths, Path(work, "-".join([CHIPS[name], *sources])))


def knowledge_files(study, work):
    """The files in ``--knowledge`` or, for a quick run, some about the made-up genes."""
    if study.knowledge:
        files = (source.items() for source in SOURCES.values())
        return {kind: study.knowledge / file for each in files for kind, file in each}
    if not study.quick:
        sys.exit("Give --knowledge, a folder of the files in umvmo_knowledge.py, or --quick.")
    term = "[Term]\nid: GO:{0:07}\nname: term {0}\nnamespace: biological_process\n"
    genes, pairs = range(60), [(gene, (gene + 5) % 60) for gene in range(60)]
    terms = [term.format(9), *(f"{term.format(at)}is_a: GO:0000009\n" for at in range(5))]
    lines = {
        "go": ["format-version: 1.2\n", *terms],
        "gaf": [f"DB\tP{g}\tg{g}\t\tGO:{g % 5:07}\tref\tIDA\t\tP\tname" for g in genes],
        "interactions": [f"g{a}\tg{b}\t0.9" for a, b in pairs],
        "hits": [f"g{a}\tg{b}" + "\t1" * 9 + f"\t{100 + a}" for a, b in pairs],
    }
    for kind, text in lines.items():
        Path(work, kind).write_text("\n".join(text) + "\n")
    return {kind: Path(work, kind) for kind in lines}


def ready_to_fit(method, dataset, folder):
    resources = load_resources(method, list(dataset.X.columns), folder)
    return method, dataset.training(resources=resources)
