"""Reference genes for a panel-only model whose search knows nothing of levels."""

from typing import Any

import numpy as np

from genehive.contracts import Training
from genehive.errors import InputError
from genehive.values.kinds import some_samples
from genehive_plugins.hive.glance import known_means
from genehive_plugins.hive.normalise import SelfNormalise

_MOST_REFERENCES, _GENES_FOR_A_REFERENCE = 3, 3


def panel_form(
    training: Training, room: int | None, *, bend: float, by: str, reference: tuple[str, ...]
) -> tuple[dict[str, Any], list[str]]:
    """Where the search cannot be trusted to balance its panel, set a few steady genes aside."""
    if room is not None and room < 2 and not reference:
        if training.values.of_reads and training.max_genes == 1:
            raise InputError(
                "A panel-only model of counts needs room for a reference gene, to measure depth, "
                "and a gene to choose. Raise max_genes to 2 or more."
            )
    elif not (reference or training.level_free):
        step = SelfNormalise.fit(training, bend=bend, by="all", reference=())
        values = step.transform(some_samples(training.X))
        means = values.mean(axis=0)
        usable = np.flatnonzero(step.yardstick & (means >= known_means(means[:, None])))
        count = _MOST_REFERENCES
        if room is not None:
            count = min(count, room // _GENES_FOR_A_REFERENCE or 1)
        steadiest = usable[np.argsort(values[:, usable].var(axis=0), kind="stable")[:count]]
        reference = tuple(training.genes.astype(str)[steadiest].tolist())
    return {"by": "panel", "reference": reference}, list(reference)
