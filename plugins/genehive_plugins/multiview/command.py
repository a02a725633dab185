"""``genehive knowledge``."""

from pathlib import Path
from typing import Any

import click

from genehive.cli.progress import status_line
from genehive.errors import printable


def _file(flag: str, help: str) -> Any:
    kind = click.Path(exists=True, dir_okay=False, path_type=Path)
    return click.option(flag, type=kind, metavar="FILE", help=help)


@click.command("knowledge")
@_file("--go", "The Gene Ontology, in OBO format.")
@_file("--gaf", "Its annotations: GAF or gene2go.")
@_file("--interactions", "STRING links, HitPredict, or a list of edges with scores.")
@_file("--protein-info", "STRING's info file, or two columns: protein and symbol.")
@_file("--fasta", "Protein sequences. They are aligned, unless there are --hits.")
@_file("--hits", "BLAST or DIAMOND tabular output, all against all.")
@_file("--probes", "Chip file, or two columns: probe and symbol.")
@_file("--gene-info", "NCBI's gene_info, for Entrez IDs and outdated symbols.")
@click.option("--taxon", default=9606, show_default=True, help="The species to take from gene2go.")
@click.option("--download", is_flag=True, help="Fetch the human files that are not given.")
@click.option("--mirror", metavar="URL", help="Fetch them from this folder on a server.")
@click.option("--jobs", type=click.IntRange(1), default=1, help="Threads that align sequences.")
@click.option("--out", required=True, type=Path, metavar="DIR", help="The folder to build.")
def knowledge(
    out: Path, taxon: int, download: bool, mirror: str | None, jobs: int, **files: Path | None
) -> None:
    """Build the biological view of the genes that --method umvmo needs.

    Any of the three sources will do: GO, interactions and sequences. Files may be compressed.
    """
    with status_line() as status:
        from genehive_plugins.multiview.knowledge.build import build

        built = build(
            {source: path for source, path in files.items() if path},
            out,
            download=download or bool(mirror),
            mirror=mirror,
            taxon=taxon,
            jobs=jobs,
            status=status,
        )
    for line in built.summary():
        click.echo(printable(line))
