"""Builds the predictor around a settled panel and its rule."""

from collections.abc import Callable

import numpy as np

from genehive.contracts import Ints
from genehive.method import Method
from genehive.models.predictor import Predictor
from genehive.models.rules import Rule
from genehive.models.steps import TRIAL_SAMPLES, Steps, cut_to_panel, split_steps
from genehive.pipeline.preprocessed import Preprocessed
from genehive.pipeline.rehearsing import calibrate, stand_in_folds
from genehive.pipeline.searching import Found
from genehive.pipeline.typicality import fit_check, further_genes


def build_predictor(
    method: Method,
    samples: Preprocessed,
    found: Found,
    rule: Rule,
    *,
    choose_again: Callable[[Ints], Ints],
    rng: np.random.Generator,
    checked: bool,
) -> tuple[Predictor, Ints]:
    """Return the predictor, and the places of the genes that it reads."""
    training, panel = samples.whole, found.panel
    calibration, decision = calibrate(method, samples, found, rule, choose_again, rng)
    sample_steps, gene_steps = _split(samples, panel)
    further = further_genes(samples, panel) if checked and not method.panel_only else panel[:0]
    if sample_steps:
        reads, places = np.arange(len(samples.columns)), further
    else:
        reads = np.concatenate([panel, further])
        places = np.arange(len(panel), len(reads))
    check = None
    if checked:
        folds = found.inner_folds or stand_in_folds(training, panel, found.forced, rng)
        check = fit_check(samples, panel, further, places, folds)
    predictor = Predictor(
        outcome=training.outcome,
        sample_steps=sample_steps,
        panel=panel if sample_steps else np.arange(len(panel)),
        gene_steps=gene_steps,
        rule=rule,
        clinical=samples.clinical,
        calibration=calibration,
        decision=decision,
        check=check,
    )
    return predictor, reads


def _split(samples: Preprocessed, panel: Ints) -> tuple[Steps, Steps]:
    """Return the steps that need every gene, and those that the panel alone goes through."""
    if own := samples.panel_steps(panel):
        return (), own
    trial = samples.on_rows(samples.rows[:TRIAL_SAMPLES]).raw().X
    sample_steps, gene_steps = split_steps(samples.steps, trial, panel)
    if (cut := cut_to_panel(sample_steps, trial, panel)) is None:
        return sample_steps, gene_steps
    return (), (*cut, *gene_steps)
