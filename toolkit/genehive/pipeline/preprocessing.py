"""Fits a method's preprocessing: its own steps, and those that the data call for."""

from copy import deepcopy
from dataclasses import replace
from itertools import takewhile

import numpy as np

from genehive.components import PreprocessSpec, load_target
from genehive.contracts import Floats, Training
from genehive.method import Method, Stage
from genehive.models.steps import Step, Steps
from genehive.registry import registry
from genehive.values import Values

_FILLING = "gaps"


def preprocessing_plan(method: Method, training: Training) -> tuple[list[Stage], list[str]]:
    """Return the stages in order, and the genes that a panel must hold for their sake."""
    stages = [
        each for each in method.preprocess if each.spec.load().applies(training, **each.options)
    ]
    place = 0
    for spec in registry().components("preprocess"):
        if spec.called_for:
            stages, place = _with_job_done(spec, stages, place, training)
    references: list[str] = []
    if method.panel_only:
        stages, references = _on_panel(stages, method, training)
    else:
        named = (stage.options[stage.spec.keeps] for stage in stages if stage.spec.keeps)
        references = [gene for genes in named for gene in genes]
    # A fill-in value only suits a sample once it is on scale, so filling waits as long as it can.
    fillers = [stage for stage in stages if _FILLING in stage.spec.does]
    others = [stage for stage in stages if _FILLING not in stage.spec.does]
    first = list(takewhile(lambda stage: not stage.spec.needs_all_values, others))
    return [*first, *fillers, *others[len(first) :]], references


def fit_steps(plan: list[Stage], training: Training, borrowed: Floats) -> tuple[Steps, Training]:
    """Fit and apply each step. Any matrix but the caller's, ``borrowed``, is written over."""
    steps = []
    for stage in plan:
        if stage.spec.takes and training.values.kind not in stage.spec.takes:
            continue
        if stage.spec.does and stage.spec.does[0] in training.done:
            continue
        # A copy, since a plugin's transform may hold a view of the samples.
        step = Step(stage.name, deepcopy(stage.spec.load().fit(training, **stage.options)))
        ours = not np.may_share_memory(training.X, borrowed)
        training = step.transform.applied(training, overwrite=ours)
        values = Values(stage.spec.gives) if stage.spec.gives else training.values
        training = replace(training, values=values)
        steps.append(step)
    return tuple(steps), training


def _with_job_done(
    spec: PreprocessSpec, stages: list[Stage], place: int, training: Training
) -> tuple[list[Stage], int]:
    """Add the step at ``place`` if it is called for. Return too where the next one would go."""
    doing = [at for at, stage in enumerate(stages, 1) if spec.does[0] in stage.spec.does]
    if doing or not (spec.called_for and load_target(spec.called_for)(training)):
        return stages, max([place, *doing])
    kept = [
        each for each in stages if not (each.spec.does and set(each.spec.does) <= set(spec.does))
    ]
    return [*kept[:place], Stage(spec, spec.resolve({})), *kept[place:]], place + 1


def _on_panel(
    stages: list[Stage], method: Method, training: Training
) -> tuple[list[Stage], list[str]]:
    """Leave out the steps that read whole samples, unless they can do with a few genes."""
    room = None if method.max_genes is None else method.max_genes - len(method.include)
    kept, references = [], []
    for stage in stages:
        if stage.spec.panel_form:
            options, genes = load_target(stage.spec.panel_form)(training, room, **stage.options)
            kept.append(stage.with_options(options))
            references += genes
        elif stage.spec.load().per_gene or stage.spec.load().narrows:
            kept.append(stage)
    return kept, references
