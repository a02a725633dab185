"""Builds the predictor around a settled panel and its rule."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from genehive.contracts import Ints
from genehive.method import Method, Stage
from genehive.models.predictor import Predictor
from genehive.models.rules import Rule
from genehive.models.screens import Screens
from genehive.models.steps import cut_to_panel, split_steps
from genehive.pipeline.features import Preprocessed
from genehive.pipeline.rehearsing import calibrate
from genehive.pipeline.searching import Found


def build_predictor(
    method: Method,
    samples: Preprocessed,
    found: Found,
    rule: Rule,
    *,
    classifier: Stage,
    choose_again: Callable[[Ints], Ints],
    rng: np.random.Generator,
    checked: bool,
) -> tuple[Predictor, Ints]:
    """Return the predictor, and the places of the genes that it reads."""
    training, panel = samples.whole, found.panel
    calibration, decision = calibrate(
        method, samples, found, rule, classifier=classifier, choose_again=choose_again, rng=rng
    )
    raw = samples.raw()
    own = samples.panel_steps(panel)
    sample_steps, gene_steps = ((), own) if own else split_steps(samples.steps, raw.X, panel)
    check = Screens.fit(raw, sample_steps, panel, panel_only=method.panel_only) if checked else None
    reads = check.columns if check else panel
    if (cut := cut_to_panel(sample_steps, raw.X, reads)) is None:
        reads = np.arange(raw.X.shape[1])
    else:
        sample_steps, panel = cut, np.arange(len(panel))
        check = check and replace(check, columns=np.arange(len(reads)))
    predictor = Predictor(
        outcome=training.outcome,
        sample_steps=sample_steps,
        panel=panel,
        gene_steps=gene_steps,
        rule=rule,
        clinical=samples.clinical,
        calibration=calibration,
        decision=decision,
        check=check,
    )
    return predictor, reads
