"""Time and memory of reading 1,000 x 60,000, beside the fastest general readers.

The same values are written to a temporary folder (1.5 GB) as a tall and a wide TSV and as Parquet;
50 samples also go into a folder as GDC lays it out. polars is timed if it is installed. Each
reader runs on one thread, in a process of its own, and its values are compared with those written.
"""

import os
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from studies.common import Study, cpu_seconds

import genehive

FORMS = {"tall.tsv": "TSV, genes in rows", "wide.tsv": "TSV, samples in rows"}
FORMS |= {"wide.parquet": "Parquet", "gdc": "GDC folder"}
GRID = np.s_[::7, ::89]


def write_files(folder, samples, genes):
    """Return some of the values, by which the readers are checked."""
    rng = np.random.default_rng(0)
    steps = rng.normal(rng.uniform(40_000, 120_000, genes), 10_000, (samples, genes))
    steps = steps.clip(0, 199_999).astype(np.int32)
    spelt = np.array([repr(step / 10_000) for step in range(200_000)], object)
    sample_ids = [f"P{row:04}" for row in range(samples)]
    gene_ids = [f"ENSG{column:011}" for column in range(genes)]
    for form, header, names, rows in (
        ("tall.tsv", ["gene", *sample_ids], gene_ids, steps.T),
        ("wide.tsv", ["sample", *gene_ids], sample_ids, steps),
    ):
        with (folder / form).open("w") as file:
            print(*header, sep="\t", file=file)
            for name, row in zip(names, rows, strict=True):
                print(name, "\t".join(spelt[row].tolist()), sep="\t", file=file)
    frame = pd.DataFrame(steps / 10_000, pd.Index(sample_ids, name="sample"), gene_ids)
    frame.to_parquet(folder / "wide.parquet")
    for name, row in zip(sample_ids[:50], steps, strict=False):
        (folder / "gdc" / name).mkdir(parents=True)
        with (folder / "gdc" / name / f"{name}.star_gene_counts.tsv").open("w") as file:
            print("gene_id\tgene_name\tunstranded\tstranded_first\ttpm_unstranded", file=file)
            for gene, step in zip(gene_ids, row.tolist(), strict=True):
                file.write(f"{gene}\tS{gene[-5:]}\t{step}\t{step // 2}\t{spelt[step]}\n")
    return frame.to_numpy()[GRID]


def with_polars(path):
    import polars

    if path.suffix == ".parquet":
        return polars.read_parquet(path)
    return polars.read_csv(path, separator="\t")


def with_pandas(path):
    if path.is_dir():
        files = sorted(path.glob("*/*"))
        parts = [pd.read_csv(each, sep="\t", index_col=0, usecols=[0, 2]) for each in files]
        return pd.concat(parts, axis=1)
    return pd.read_csv(path, sep="\t", index_col=0)


# For each reader: the call that is timed, how to get the numbers out, and the forms it is given.
READERS = {
    "genehive": (genehive.read, lambda data: data.X.to_numpy(), list(FORMS)),
    "polars": (
        with_polars,
        lambda table: table.drop("gene", "sample", strict=False).to_numpy(),
        ["tall.tsv", "wide.parquet"],
    ),
    "pandas": (with_pandas, pd.DataFrame.to_numpy, ["tall.tsv", "gdc"]),
}


def measure(reader, path, expected):
    read, values_of, _ = READERS[reader]
    result = read(path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    values = values_of(result)
    values = values if reader == "genehive" or path.suffix == ".parquet" else values.T
    found = values[GRID] / (10_000 if path.is_dir() else 1)
    np.testing.assert_allclose(found, expected[: len(found)], rtol=1e-12)
    size = "{:,} x {:,}".format(*values.shape)
    del result, values
    seconds = cpu_seconds(lambda: read(path), warm_up=False)
    return {"samples x genes": size, "CPU s": seconds, "peak MB": peak}


def alone(work, *arguments):
    """A child starts from its parent's peak memory, so even the writing has its own process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main():
    study = Study(__doc__)
    os.environ["POLARS_MAX_THREADS"] = "1"
    run = study.size(alone, quick=lambda work, *arguments: work(*arguments))
    readers = study.size(list(filter(find_spec, READERS)), quick=["genehive"])
    with tempfile.TemporaryDirectory() as folder:
        expected = run(write_files, Path(folder), *study.size((1000, 60_000), quick=(10, 2000)))
        rows = [
            {"file": title, "reader": reader} | run(measure, reader, Path(folder, form), expected)
            for form, title in FORMS.items()
            for reader in readers
            if form in READERS[reader][2]
        ]
    study.show("Median of three readings, after a first", rows)


if __name__ == "__main__":
    main()
