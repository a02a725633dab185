"""What a search leaves on record, as JSON values. The markers of step 9 are found here."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from genehive.contracts import Training
from genehive_plugins.multiview.clustering import Clusterings
from genehive_plugins.multiview.enrichment import Enrichment
from genehive_plugins.multiview.ensemble import Concluded
from genehive_plugins.multiview.knowledge.folder import Knowledge

_RECURRENT_SHOWN = 30


def describe_runs(
    space: Clusterings, objectives: Sequence[str], runs: Sequence[Concluded], best: Concluded
) -> dict[str, Any]:
    """Return the best run's front, and a row for each run."""
    return {
        "objectives": list(objectives),
        "front": [
            {"clusters": len(solution.medoids)}
            | {name: space.objectives(solution)[name] for name in objectives}
            for solution in best.front
        ],
        "runs": [
            {
                "clusters": len(run.partition.centres),
                "silhouette": run.silhouette,
                "enriched_share": run.enriched_share,
                "passed": run.passed,
                "origin": run.origin,
                "chosen": run is best,
            }
            for run in runs
        ],
    }


def describe_genes(
    space: Clusterings,
    training: Training,
    runs: Sequence[Concluded],
    best: Concluded,
    knowledge: Knowledge | None,
    enrichment: Enrichment | None,
) -> dict[str, Any]:
    """Return the best run's clusters, the centres of every run, and those of several.

    A gene is up if its mean is higher in the last class of ``training`` than in the rest.
    """
    names = training.genes.astype(str).tolist()
    symbols: list[str | None] = [None] * len(names)
    if knowledge:
        symbols = [knowledge.genes[row] for row in knowledge.rows(names)]
    centres, sizes = best.partition.centres.tolist(), best.partition.sizes.tolist()
    terms: list[Any] = [[] for _ in centres]
    if enrichment:
        terms = [enrichment.describe(cluster) for cluster in enrichment.test(best.partition)]
    clusters = [
        {
            "centre": names[gene],
            "symbol": symbols[gene],
            "size": size,
            "snr": float(space.relevance[gene]),
            "terms": enriched,
        }
        for gene, size, enriched in zip(centres, sizes, terms, strict=True)
    ]
    times = Counter(gene for run in runs for gene in run.partition.centres.tolist())
    up = training.X[training.labels == training.labels.max()].mean(axis=0) > training.X.mean(axis=0)
    repeated = [
        {
            "gene": names[gene],
            "symbol": symbols[gene],
            "frequency": times[gene] / len(runs),
            "direction": "up" if up[gene] else "down",
        }
        for gene in sorted(times, key=lambda gene: (-times[gene], -space.relevance[gene]))
        if times[gene] > 1
    ]
    markers = [row for row in repeated if row["frequency"] == 1]
    recurrent = repeated[len(markers) :][:_RECURRENT_SHOWN]
    return {"clusters": clusters, "markers": markers, "recurrent": recurrent}
