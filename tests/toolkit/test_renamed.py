"""Nothing knows a component by its name: a copy under another one behaves the same."""

from dataclasses import replace

import numpy as np
import pytest

from genehive import compose
from genehive.contracts import Training
from genehive.method import CHAINED, STAGES, Stage
from genehive.pipeline.fitting import fit
from genehive.registry import registry

SPECS = [
    spec
    for kind in STAGES
    for spec in registry().components(kind)
    if spec.serves("classes") and not getattr(spec, "resources", None)
    if (kind, spec.name) != ("prefilter", "none")  # the word for an empty chain
]


def counts(seed):
    rng, y = np.random.default_rng(seed), np.arange(36) % 2
    means = np.exp(np.random.default_rng(9).normal(3, 2, 600) + np.outer(y, np.arange(600) < 4))
    return Training(1.0 * rng.poisson(means * rng.gamma(5, 0.2, means.shape)), y)


def method_with(spec):
    """A registered method that has the component, or else a plain one with it swapped in."""
    for each in registry().components("method"):
        method = compose(each.name, max_genes=4, max_evaluations=60)
        if not method.search.spec.resources and spec in [stage.spec for stage in method.stages()]:
            return method
    parts = {spec.kind: spec.name}
    if spec.kind in ("fitness", "prefilter"):
        parts["search"] = "nsga2" if getattr(spec, "multi_objective", False) else "forward"
    return compose("f-test", max_genes=4, max_evaluations=60, **parts)


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: f"{spec.kind}-{spec.name}")
def test_a_copy_under_another_name_behaves_the_same(spec, monkeypatch):
    method, copy = method_with(spec), replace(spec, name="copy")
    offers = registry()._offers
    monkeypatch.setitem(offers, (spec.kind, "copy"), offers[spec.kind, spec.name])
    stages = tuple(
        Stage(copy, stage.options) if stage.spec == spec else stage
        for stage in method.stages(spec.kind)
    )
    renamed = compose(replace(method, **{spec.kind: stages if spec.kind in CHAINED else stages[0]}))
    assert "copy" in [stage.name for stage in renamed.stages()]
    original, copied = (fit(each, counts(0)) for each in (method, renamed))
    assert (copied.panel.tolist(), copied.notes) == (original.panel.tolist(), original.notes)
    np.testing.assert_array_equal(
        *(each.predict(counts(1)).answers.scores for each in (original, copied))
    )
