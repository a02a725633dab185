"""The synthetic cohorts of ``width.py``, and their files in every format that has a reader."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import savemat

import genehive

SHAPES = {"tiny": (60, 600, 3), "small": (100, 6_000, 3), "large": (1_000, 60_000, 30)}
FILES = {
    "delimited": "table.tsv",
    "gct": "matrix.gct",
    "geo": "series_matrix.txt",
    "orange": "orange.tab",
    "arff": "weka.arff",
    "parquet": "table.parquet",
    "mat": "matlab.mat",
    "h5ad": "anndata.h5ad",
    "xlsx": "workbook.xlsx",
}
_MARKERS_OF_A_CLASS = 15
_LEVELS = np.round(2 ** (np.arange(16_000) / 1000), 2)


@dataclass
class Cohort:
    """Intensities with ten shared factors, in which every class raises a few genes."""

    size: str
    root: Path

    @cached_property
    def steps(self):
        samples, genes, classes = SHAPES[self.size]
        rng = np.random.default_rng(2027)
        logs = rng.standard_normal((samples, genes), np.float32)
        factors = rng.standard_normal((samples, 10), np.float32)
        logs += factors @ (0.2 * rng.standard_normal((10, genes), np.float32))
        markers = rng.choice(genes, (classes, _MARKERS_OF_A_CLASS), replace=False)
        for code, raised in enumerate(markers):
            logs[code::classes, raised] += 2
        logs *= 600
        logs += rng.uniform(5_000, 11_000, genes)
        return logs.clip(0, len(_LEVELS) - 1).astype(np.int16)

    @cached_property
    def dataset(self):
        samples, genes, classes = SHAPES[self.size]
        ids = pd.Index([f"P{row:04}" for row in range(samples)], name="sample")
        X = pd.DataFrame(_LEVELS[self.steps], ids, [f"G{column:05}" for column in range(genes)])
        y = pd.Series([f"type{row % classes:02}" for row in range(samples)], ids, name="class")
        return genehive.Dataset(X, y, name=self.size)

    def file(self, reader):
        """Return the cohort's file for this reader, writing it if it is not there yet."""
        path = self.root / self.size / FILES[reader]
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_stem("unfinished")
            self._write(reader, unfinished)
            unfinished.rename(path)
        return path

    def _write(self, reader, path):
        X, y = self.dataset.X, self.dataset.y
        if reader == "parquet":
            pd.concat([y, X], axis=1).to_parquet(path, use_dictionary=False)
        elif reader == "mat":
            savemat(path, {"X": X.to_numpy(), "Y": self.dataset.training().y[:, None] + 1})
        elif reader == "h5ad":
            from anndata import AnnData

            AnnData(X, y.to_frame()).write_h5ad(path)
        elif reader == "xlsx":
            pd.concat([y, X], axis=1).to_excel(path)
        else:
            with path.open("w") as file:
                file.writelines(f"{line}\n" for line in self._lines(reader))

    def _lines(self, reader):
        genes, ids, y = self.dataset.X.columns, self.dataset.X.index, self.dataset.y
        spelt, tabbed = np.array(list(map(repr, _LEVELS.tolist())), object), "\t".join

        def rows(names, steps, separator="\t"):
            for name, row in zip(names, steps, strict=True):
                yield separator.join([name, *spelt[row].tolist()])

        if reader == "delimited":
            yield tabbed(["sample", "class", *genes])
            yield from rows(ids + "\t" + y.to_numpy(), self.steps)
        elif reader == "orange":
            yield from (tabbed(["type", *genes]), "d" + "\tc" * len(genes))
            yield "class" + "\t" * len(genes)
            yield from rows(y, self.steps)
        elif reader == "arff":
            yield from ("@relation cohort", f"@attribute class {{{','.join(y.unique())}}}")
            yield from (f"@attribute {gene} real" for gene in genes)
            yield "@data"
            yield from rows(y, self.steps, ",")
        elif reader == "gct":
            yield from ("#1.3", f"{len(genes)}\t{len(ids)}\t0\t1")
            yield from (tabbed(["id", *ids]), tabbed(["class", *y]))
            yield from rows(genes, self.steps.T.copy())
        else:
            yield from ('!Series_title\t"cohort"', tabbed(["!Sample_geo_accession", *ids]))
            yield tabbed(["!Sample_characteristics_ch1", *("class: " + y)])
            yield from ("!series_matrix_table_begin", tabbed(["ID_REF", *ids]))
            yield from rows(genes, self.steps.T.copy())
            yield "!series_matrix_table_end"
