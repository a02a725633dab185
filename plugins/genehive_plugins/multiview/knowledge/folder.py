"""The folder that ``genehive knowledge`` writes, and view 2 as a search reads it."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import sparse

from genehive.contracts import Training
from genehive.errors import InputError
from genehive.files import write_text
from genehive.reading.matching import match_genes
from genehive.reading.names import unsuffixed
from genehive_plugins.multiview.distances import UNKNOWN, Distances, Genes
from genehive_plugins.multiview.knowledge.identifiers import check_overlap

FORMAT = 1
MANIFEST = "genehive-knowledge.json"
_HOW_TO_GET = (
    "Build one with `genehive knowledge --download --probes CHIP --out DIR`, or from your own "
    "ontology, annotation, interaction and sequence files, and give it as --knowledge DIR."
)


@dataclass(frozen=True)
class Knowledge:
    """A folder's manifest. The arrays beside it are named by ``checksum``.

    Parameters
    ----------
    checksum
        Of the content of every input.
    genes
        The name of each row of the arrays.
    probes
        The row of each probe.
    terms
        The ID and the name of each column of ``annotations``.
    coverage
        For each source, the genes and the probes that it knows.
    """

    folder: Path
    checksum: str
    sources: list[str]
    genes: list[str]
    probes: dict[str, int]
    terms: list[list[str]]
    coverage: list[dict[str, Any]]
    notes: list[str]

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> Self:
        try:
            record = json.loads(Path(folder, MANIFEST).read_text(encoding="utf-8"))
            if record.pop("format") != FORMAT:
                raise ValueError("another version of genehive wrote it")
            knowledge = cls(Path(folder), **record)
            knowledge.matrix, knowledge.annotations  # noqa: B018 (a damaged array fails here)
        except FileNotFoundError as error:
            raise InputError(f"{folder} is not a knowledge folder. {_HOW_TO_GET}") from error
        except Exception as error:
            raise InputError(
                f"Cannot read the knowledge in {folder} ({error}). Run `genehive knowledge` again."
            ) from error
        return knowledge

    def write_manifest(self) -> None:
        """Switch the folder to this knowledge in one step, once its arrays are there."""
        record = {"format": FORMAT, **asdict(self)}
        del record["folder"]
        write_text(json.dumps(record), self.folder / MANIFEST)

    def summary(self) -> list[str]:
        """Say, in lines for the user, how much each source covers."""
        offered = self.coverage[0]
        units = [unit for unit in ("genes", "probes") if unit in offered]
        table = [
            f"{row['source']:<12}"
            + "".join(f"{row[u]:>9,} {u} {row[u] / offered[u]:>6.1%}" for u in units)
            for row in self.coverage
        ]
        return [*table, *self.notes, f"Use it with --method umvmo --knowledge {self.folder}"]

    @property
    def matrix_path(self) -> Path:
        return self.folder / f"intdis-{self.checksum}.npy"

    @property
    def annotations_path(self) -> Path:
        return self.folder / f"annotations-{self.checksum}.npz"

    @cached_property
    def matrix(self) -> Any:
        """IntDis, mapped into memory, so that all workers share one copy."""
        return np.asarray(np.load(self.matrix_path, mmap_mode="r"))

    @cached_property
    def annotations(self) -> sparse.csr_array | None:
        """Genes by terms, ancestors included, if GO is among the sources."""
        return sparse.load_npz(self.annotations_path) if self.terms else None

    def rows(self, names: Sequence[Any]) -> Genes:
        """Find probes or gene symbols, also those that were repeated in the data."""
        known = {gene: row for row, gene in enumerate(self.genes)} | self.probes
        places = match_genes([unsuffixed(str(name)) for name in names], known).places
        return np.array([*known.values(), UNKNOWN], np.uint16)[places]


def resources(
    folder: str | os.PathLike[str] | None, genes: Sequence[str], *, views: Sequence[str], **_: Any
) -> Mapping[str, Any]:
    """Refuse knowledge that is missing or about other genes, and hand the fits its path."""
    if "intdis" in views:
        knowledge = _required(folder)
        known = [*knowledge.probes, *knowledge.genes]
        places = match_genes(map(str, genes), known).places.tolist()
        check_overlap(
            [str(gene) if at < 0 else known[at] for gene, at in zip(genes, places, strict=True)],
            "the data",
            known,
            f"the knowledge in {folder}",
            "Build it with --probes, a table from the data's identifiers to gene symbols.",
        )
    return {"knowledge": None if folder is None else Path(folder).absolute()}


def intdis(training: Training) -> Distances:
    """View 2, equation 8."""
    knowledge = _required(training.resources.get("knowledge"))
    return Distances(knowledge.matrix, knowledge.rows(training.genes.tolist()))


def _required(folder: str | os.PathLike[str] | None) -> Knowledge:
    if folder is None:
        raise InputError(f"The view intdis needs a folder of biological knowledge. {_HOW_TO_GET}")
    return Knowledge.open(folder)
