"""What the safeguards cost on real data: every set that is grouped, or called confounded.

`--data` is a folder of NAME.csv.gz. `--cohorts` has folders of NAME.csv.gz and NAME.sheet.csv, each
taken with every outcome of its sheet. To check a group, the table gives the least correlation of a
member with its nearest mate, and the greatest with any other sample, over all genes, as logarithms
about each gene's mean.
"""

import numpy as np
import pandas as pd
from studies.common import Study
from studies.safeguards.null_data import validated

import genehive
from genehive.results.signal import signal_of
from genehive.values.technical import as_logs, gene_means

CLASSES = ("karyotype", "invasion", "er_status", "grade_group", "response", "status")


def questions(study):
    """Yield each data set and the name of its outcome."""
    files = sorted(study.data.glob("*.csv.gz")) if study.data else []
    for name in [file.name.removesuffix(".csv.gz") for file in files] or ["made_up"]:
        yield study.load(name), "class"
    for sheet in sorted(study.cohorts.glob("*/*.sheet.csv")) if study.cohorts else ():
        data = genehive.read(sheet.with_name(sheet.name.replace(".sheet.csv", ".csv.gz")))
        columns = pd.read_csv(sheet, nrows=0).columns
        for column in columns.intersection(CLASSES):
            yield genehive.read(data, labels=sheet, label_column=column), column
        if "time" in columns:
            followed = genehive.read(data, labels=sheet, time_column="time", event_column="event")
            yield followed, "survival"


def groups_of(dataset):
    logs = as_logs(dataset.X.to_numpy(), dataset.values)
    alike = np.corrcoef(np.nan_to_num(logs - gene_means(logs)))
    np.fill_diagonal(alike, -1)
    for name in dataset.groups[dataset.groups.duplicated()].unique():
        inside = (dataset.groups == name).to_numpy()
        yield {
            "data": dataset.name,
            "samples": ", ".join(dataset.X.index[inside]),
            "r with a mate": alike[inside][:, inside].max(axis=1).min(),
            "r with another": alike[inside][:, ~inside].max(),
        }


def main():
    study = Study(__doc__, cohorts=None)
    results, groups = [], {}
    for dataset, outcome in questions(study):
        prepared, figures = validated(dataset)
        if prepared.dataset.groups is not None:
            groups |= {(row["data"], row["samples"]): row for row in groups_of(prepared.dataset)}
        kinds = {each.kind: each for each in prepared.inspection.findings}
        strays = kinds["stray-columns"].genes if "stray-columns" in kinds else ()
        signal, found = signal_of(figures), figures["confounders"]
        results.append(
            {
                "data": dataset.name,
                "outcome": outcome,
                "score": figures["held_out"][prepared.training.outcome.measure],
                "signal": signal,
                "by": ", ".join(found["by"]) if signal == "confounded" else "",
                "note": found["note"] or "",
                "set aside": ", ".join(strays[:3]),
            }
        )
    study.show("Verdicts", results)
    study.show("Groups", list(groups.values()) or [{"data": "none"}])


if __name__ == "__main__":
    main()
