"""UMVMO-select beside its paper's Tables 1, 2, 3, 7 and 8.

As in the paper, a panel is judged by clustering the samples on it and comparing the two clusters
with the classes. That is agreement, not prediction; one table has held-out estimates.
Every figure is from one seed. Variants have `--runs` runs, not five. Table 1 needs kmedoids.
"""

import itertools
import tempfile
from collections import defaultdict
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import accuracy_score, f1_score, recall_score
from studies.common import Study
from studies.papers.umvmo_knowledge import CHIPS, SOURCES, build_knowledge, ready_to_fit

import genehive
from genehive.models.steps import apply_steps
from genehive.pipeline.composing import compose
from genehive.pipeline.fitting import fit, one_thread
from genehive_plugins.multiview import OBJECTIVES
from genehive_plugins.multiview.distances import UNKNOWN, mean_of
from genehive_plugins.multiview.samples import split_samples
from genehive_plugins.multiview.search import build_views

MEASURES = ("sensitivity", "specificity", "F-score", "accuracy")
# The positive class, then the paper's panel size and its row of Table 3.
PAPER = {
    "biolab_prostata": ("tumor", 45, (0.9038, 0.92, 0.9125, 0.9118)),
    "biolab_dlbcl": ("DLBCL", 37, (0.948, 0.842, 0.948, 0.922)),
    "biolab_gse412_partial": ("before Th", 33, (0.8, 0.833, 0.8, 0.8181)),
}
RANDOM_PANELS = 20


def agreement(groups, positive):
    """Match the two clusters to the classes in the better of the two ways."""
    calls = max(np.equal(groups, 1), np.equal(groups, 0), key=lambda way: (way == positive).sum())
    values = recall_score(positive, calls), recall_score(~positive, ~calls)
    values += f1_score(positive, calls), accuracy_score(positive, calls)
    return dict(zip(MEASURES, map(float, values), strict=True))


def proper_subsets(names):
    return [each for size in (1, 2) for each in itertools.combinations(names, size)]


class Cohort:
    """One data set. Every variant is offered the probes that have GO terms."""

    def __init__(self, study, work, name):
        self.study, self.work, self.name = study, work, name
        self.dataset = study.load(name)
        self.positive = (self.dataset.y == (PAPER[name][0] if study.data else "c1")).to_numpy()
        self.knowledge = build_knowledge(study, work, name)
        self.mapped = self.knowledge.rows(self.dataset.X.columns) != UNKNOWN
        self.schedule = study.size({}, {"search.moves": 1, "search.cooling": 0.3})
        self.fitted = self.fit()
        self.details = self.fitted.details["umvmo"]
        self.X = self.normalised().to_numpy()

    def normalised(self, floor=None):
        """Over all the genes, as the paper does before it drops those that a source lacks."""
        method = compose(
            "f-test", preprocess="log,sample-zscore", options={"preprocess.log.floor": floor}
        )
        X = self.dataset.X
        return pd.DataFrame(
            apply_steps(fit(method, self.dataset.training()).steps, X.to_numpy()),
            X.index,
            X.columns,
        )

    def fit(self, knowledge=None, floor=None, **options):
        options = self.schedule | {f"search.{name}": value for name, value in options.items()}
        # Floored values look like undetected genes, whose safeguard would read the labels.
        options["preprocess.floor.reach"] = 0
        unmapped = self.dataset.X.columns[~self.mapped]
        method = compose("umvmo", preprocess="floor", options=options, exclude=unmapped)
        dataset = replace(self.dataset, X=self.normalised(floor))
        return fit(*ready_to_fit(method, dataset, (knowledge or self.knowledge).folder))

    def variant(self, knowledge=None, **options):
        return self.fit(knowledge, runs=self.study.runs, **options).details["umvmo"]

    def judged(self, details, when="after"):
        size = len(details["clusters"]) if when == "after" else details["genes"]["clustered"]
        return {"genes": size} | agreement(details["samples"][when]["groups"], self.positive)

    def table_3(self):
        rng, panel = np.random.default_rng(0), self.fitted.panel
        drawn = [
            rng.choice(np.flatnonzero(self.mapped), len(panel), False)
            for _ in range(self.study.size(RANDOM_PANELS, 2))
        ]
        splits = [split_samples(self.X[:, genes], rng, {"moves": 20}) for genes in drawn]
        scores = np.array([list(agreement(split, self.positive).values()) for split in splits])
        by_kmeans = KMeans(2, n_init=20, random_state=0).fit_predict(self.X[:, panel])
        size, (_, their_size, theirs) = {"genes": len(panel)}, PAPER[self.name]
        rows = {
            "paper": {"genes": their_size} | dict(zip(MEASURES, theirs, strict=True)),
            "umvmo": self.judged(self.details),
            "the same panel, by k-means": size | agreement(by_kmeans, self.positive),
            f"random panels (accuracy SD {scores[:, -1].std():.2f})": size
            | dict(zip(MEASURES, scores.mean(axis=0).tolist(), strict=True)),
            "all genes (the pseudo-classes)": self.judged(self.details, "before"),
            "supervised (has seen the labels)": self.judged(self.variant(supervised=True)),
        }
        if self.dataset.values.kind == "intensity":
            rows["umvmo, values floored at 20"] = self.judged(self.variant(floor=20))
        return [{"panel": label} | row for label, row in rows.items()]

    def table_2(self):
        indices = self.details["samples"]
        names = ("silhouette", "davies_bouldin", "dunn")
        return [
            {name: f"{indices['before'][name]:.2f}, {indices['after'][name]:.2f}" for name in names}
        ]

    def runs(self):
        runs, front = self.details["runs"], [row["clusters"] for row in self.details["front"]]
        markers = [f"{row['symbol']} ({row['gene']})" for row in self.details["markers"]]
        return [
            {
                "cap on K": self.details["genes"]["most_clusters"],
                "K on the front": f"{min(front)} to {max(front)}",
                "K of each run": ", ".join(str(run["clusters"]) for run in runs),
                "ensembles": sum(run["origin"] != "best member" for run in runs),
                "runs that pass": sum(run["passed"] for run in runs),
                "least enriched share": min(run["enriched_share"] for run in runs),
                "markers": ", ".join(markers) or "none",
            }
        ]

    def table_1(self):
        """Each clustering is measured in the distance that it used. PAM gets our mean K."""
        import kmedoids

        def cell(details):
            mean = {
                key: np.mean([run[key] for run in details["runs"]])
                for key in ("silhouette", "clusters")
            }
            return f"{mean['silhouette']:.3f} (K {mean['clusters']:.0f})"

        training = replace(
            self.dataset.training(resources={"knowledge": self.knowledge.folder}), X=self.X
        )
        views = build_views(training, ["intdis"])[1]
        rows, clusters = [], round(np.mean([run["clusters"] for run in self.details["runs"]]))
        for used in (["correlation", "intdis"], ["correlation"], ["intdis"]):
            matrix = mean_of([views[view] for view in used]).astype(np.float32)
            labels = kmedoids.fasterpam(matrix, clusters, random_state=0, n_cpu=1).labels
            width = kmedoids.silhouette(matrix, labels, n_cpu=1)[0]
            del matrix
            ours = cell(self.details if len(used) == 2 else self.variant(views=used))
            rows.append(
                {"views": " + ".join(used), "AMOSA": ours, "PAM": f"{width:.3f} (K {clusters})"}
            )
        return rows

    def ablations(self):
        """Return the accuracy and the panel's size under fewer objectives, or fewer sources."""
        variants = {"everything": self.variant()}
        for objectives in proper_subsets(OBJECTIVES):
            variants[f"objectives: {', '.join(objectives)}"] = self.variant(objectives=objectives)
        for sources in proper_subsets(SOURCES):
            knowledge = build_knowledge(self.study, self.work, self.name, sources)
            variants[f"sources: {', '.join(sources)}"] = self.variant(knowledge)
        return {
            label: "{accuracy:.2f} ({genes})".format(**self.judged(each))
            for label, each in variants.items()
        }

    def held_out(self):
        record = genehive.select(
            self.dataset,
            "umvmo",
            options=self.schedule | {"search.runs": self.study.runs},
            knowledge=self.knowledge.folder,
            repeats=1,
            jobs=1,
            track=False,
            out=f"{self.work}/{self.name}",
        ).record
        estimate = "{balanced_accuracy:.2f} ({interval[0]:.2f} to {interval[1]:.2f})"
        return [{"umvmo": estimate.format(**record["held_out"])} | record["controls"]]


def main():
    study = Study(__doc__, knowledge=None, sets=list(CHIPS), runs=1)
    tables, ablations = defaultdict(list), defaultdict(dict)
    with tempfile.TemporaryDirectory() as work, one_thread():
        for name in study.size(study.sets, study.sets[:1]):
            cohort = Cohort(study, work, name)
            for title, table in {
                "Table 3: the samples' clusters against their classes": cohort.table_3,
                "Table 2: the samples' clusters on all genes, and on the panel": cohort.table_2,
                "The five runs": cohort.runs,
                "Table 1: silhouette of the gene clusters": cohort.table_1,
                "Held-out balanced accuracy, five folds": cohort.held_out,
            }.items():
                if table == cohort.table_1 and not find_spec("kmedoids"):
                    continue
                tables[title] += [{"data": name} | row for row in table()]
            for label, cell in cohort.ablations().items():
                ablations[label] |= {"variant": label, name: cell}
    for title, rows in tables.items():
        study.show(title, rows)
    study.show(
        "Tables 7 and 8: accuracy of the samples' clusters (genes)", list(ablations.values())
    )


if __name__ == "__main__":
    main()
