"""The contract tests that every built-in component passes, for plugin authors to run on theirs.

    @pytest.mark.parametrize("component", my_plugin.genehive_components())
    def test_contract(component):
        genehive.testing.check_component(component)

A broken contract raises AssertionError, naming the rule.
"""

import pickle
import random
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier

from genehive.components import Component
from genehive.contracts import GAVE_UP, NOT_BETTER, Cutoff, Training
from genehive.errors import InputError
from genehive.method import Method, Stage
from genehive.outcomes import Survival, Tested, follow_up
from genehive.pipeline.classifying import fit_classifier, fit_rule
from genehive.pipeline.composing import compose
from genehive.pipeline.fitting import fit
from genehive.pipeline.folds import make_folds
from genehive.pipeline.prefiltering import run_prefilters
from genehive.pipeline.resources import load_resources
from genehive.pipeline.scoring import EstimatorScorer, make_scorer
from genehive.pipeline.stages import named_stage
from genehive.reading import Grid, Matrix, Source
from genehive.reading.loading import DAMAGE

_SUBSETS = [(0,), (0, 1), (0, 1, 2), (1, 2, 7), (5, 9, 11, 20), (0, 1, 2, 3)]


def planted_training(n_classes: int = 3, seed: int = 0) -> Training:
    """Make 36 samples of 30 positive genes. Genes 0 to 2 carry the class; the last is constant."""
    rng = np.random.default_rng(seed)
    y = np.arange(36) % n_classes
    X = rng.normal(8, 1, (36, 30))
    X[:, :3] += 2.5 * (y[:, None] == np.arange(3) % n_classes)
    X[:, -1] = 8.0
    X.flags.writeable = False
    return Training(X, y, genes=np.array([f"g{column}" for column in range(30)], object))


def _planted_for(stage: Stage, n_classes: int = 3) -> Training:
    """The same samples, with an outcome that the stage serves: a class becomes a length of life."""
    training = planted_training(n_classes)
    if stage.spec.serves("classes"):
        return training
    y = training.labels
    times = follow_up(np.arange(len(y)) % 5 > 0, 1 + y + np.arange(len(y)) / len(y))
    return replace(training, y=times, outcome=Survival())


def _classifier_for(stage: Stage) -> Stage:
    if stage.spec.serves("classes"):
        return named_stage("classifier", "svm")
    return compose(outcome=Survival.kind).classifier


def check_component(
    component: Any, options: dict[str, Any] | None = None, *, knowledge: Any = None
) -> None:
    """Run the tests for the component's kind, with its default options or these.

    ``knowledge`` is a folder about the genes g0 to g29, for a search or a view that needs one.
    """
    _require(isinstance(component, Component) and bool(component.summary), "has a summary")
    if component.kind == "method":
        _check_method(compose(component.name), knowledge)
        return
    for option in component.all_options:
        _require(
            option.check(option.default) == option.default, f"{option.name}'s default is valid"
        )
        for value in option.tune or ():
            option.check(value)
    _require(callable(component.load()), "its target can be imported")
    stage = Stage(component, {}).with_options(options or {})
    # A library that is imported on first use may itself draw a number, so there is a second chance.
    _require(
        _runs_cleanly(stage, knowledge) or _runs_cleanly(stage, knowledge),
        "leaves the global random state alone",
    )


def _runs_cleanly(stage: Stage, knowledge: Any) -> bool:
    """Run the checks for the stage's kind, and say if the global random state is as it was."""
    before, kind = _global_random_state(), stage.spec.kind
    if kind in _CHECKS_WITH_KNOWLEDGE:
        _CHECKS_WITH_KNOWLEDGE[kind](stage, knowledge)
    else:
        _CHECKS[kind](stage)
    return before == _global_random_state()


def _global_random_state() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002


def _require(holds: Any, rule: str) -> None:
    if not holds:
        raise AssertionError(f"The component breaks its contract: {rule}.")


def _lacks_files(error: InputError, knowledge: Any) -> None:
    _require(knowledge is None, f"works with the knowledge given ({error})")
    warnings.warn(f"Its code was not run; pass knowledge= to test it. {error}", stacklevel=2)


def _check_preprocess(stage: Stage) -> None:
    training, new = planted_training(), planted_training(seed=1).X
    fitted = stage.spec.load().fit(training, **stage.options)
    together = fitted.transform(new)
    _require(together.shape == new.shape, "keeps samples and genes as they are")
    _require(np.isfinite(together).all(), "gives finite values, also for a constant gene")
    alone = np.vstack([fitted.transform(row[None]) for row in new])
    _require(np.allclose(alone, together), "acts on each sample alone")
    if fitted.per_gene:
        changed = fitted.transform(new * np.where(np.arange(new.shape[1]), 3, 1))
        _require(np.allclose(changed[:, 0], together[:, 0]), "with per_gene, reads one column")


def _check_prefilter(stage: Stage) -> None:
    for n_classes in (2, 3):
        kept, again = (run_prefilters([stage], _planted_for(stage, n_classes)) for _ in range(2))
        _require(len(kept) == len(set(kept)) > 0 and min(kept) >= 0, "keeps distinct columns")
        _require(np.array_equal(kept, again), "repeats under the same seed")
    _require(
        run_prefilters([stage], _planted_for(stage).take_genes(np.arange(1))) == [0],
        "takes one gene",
    )


def _check_search(stage: Stage, knowledge: Any) -> None:
    spec = stage.spec
    fitness = named_stage("fitness", spec.fitness) if spec.fitness else None
    ranking = (named_stage("prefilter", "f-test", {"count": 20}),) if spec.serves("classes") else ()
    _check_method(Method("test", (), ranking, stage, fitness, _classifier_for(stage)), knowledge)


def _check_method(method: Method, knowledge: Any) -> None:
    training = _planted_for(method.classifier)
    genes = training.genes.tolist()
    try:
        training = replace(training, resources=load_resources(method, genes, knowledge))
    except InputError as error:
        _lacks_files(error, knowledge)
        return
    limited = replace(method, max_genes=4, include=("g7",), exclude=("g0",), max_evaluations=300)
    first, again = (fit(limited, training, seed=3) for _ in range(2))
    panel = first.panel.tolist()
    _require(len(panel) == len(set(panel)) <= 4, "selects distinct genes, within the cap")
    _require(7 in panel and 0 not in panel, "honours included and excluded genes")
    _require(panel == again.panel.tolist(), "repeats under the same seed")
    _require(not first.search or first.search.candidates <= 300, "keeps to the budget")


def _check_fitness(stage: Stage) -> None:
    fitness = stage.build(_planted_for(stage), _classifier_for(stage))
    values, several = fitness.score(_SUBSETS), len(fitness.objectives) > 1
    _require(several == stage.spec.multi_objective, "declares whether it has several objectives")
    _require(len(fitness.maximize) == len(fitness.objectives), "gives each objective a direction")
    shape = (len(_SUBSETS), len(fitness.objectives)) if several else (len(_SUBSETS),)
    _require(values.shape == shape and np.isfinite(values).all(), "scores each subset")
    alone = np.concatenate([fitness.score([subset]) for subset in reversed(_SUBSETS)])[::-1]
    _require(np.allclose(alone, values), "scores a subset alike in any batch")
    _require(not fitness.unit_range or 0 <= values.min() <= values.max() <= 1, "stays in [0, 1]")
    if fitness.stops_early:
        beat = float(np.median(values))
        hurried = fitness.score(_SUBSETS, beat)
        allowed = (hurried == values) | ((hurried == NOT_BETTER) & (values <= beat))
        _require(allowed.all(), "gives up only on subsets that are not better")
    if (swept := fitness.additions((0, 1), np.array([2]))) is not None:
        _require(np.allclose(swept, values[2]), "sweeps additions as it scores them")


def _check_classifier(stage: Stage) -> None:
    training = _planted_for(stage)
    X, y, outcome = training.X, training.labels, training.outcome
    if not stage.spec.serves("classes"):
        _require(stage.spec.rule, "fits a rule")
        fitted = Tested(0, np.arange(len(y)), outcome.plain_answers(fit_rule(stage, training), X))
        _require(outcome.score(y, [fitted]) > 0.6, "learns a planted signal")
        return
    _require(is_classifier(clone(stage.build())), "is a scikit-learn classifier")
    calls = fit_classifier(stage, X, y).predict(X)
    _require(np.mean(calls == y) > 0.6, "learns a planted signal")
    if not stage.spec.scorer:
        return
    folds = make_folds(4, y)
    compiled = make_scorer(stage, X, y, folds)
    general = EstimatorScorer(stage, X, y, folds)
    for subset in _SUBSETS:
        same = np.array_equal(compiled.calls(subset), general.calls(subset))
        _require(same, "its scorer calls as the classifier does")
    costs = np.ones(len(y), np.int64)
    losses = general.losses(_SUBSETS, costs)
    cutoff = Cutoff(np.zeros(len(_SUBSETS)), 1.0, -float(np.median(losses)), False)
    hurried = compiled.losses(_SUBSETS, costs, cutoff)
    allowed = (hurried == losses) | ((hurried == GAVE_UP) & (-losses <= cutoff.beat))
    _require(allowed.all(), "its scorer gives up only where the cutoff allows")


def _check_reader(stage: Stage) -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder, f"notes{next(iter(stage.spec.suffixes), '')}")
        path.write_text("These lines hold no table.\nNor are they in any other format.\n")
        try:
            table = stage.build(Source(path))
        except (InputError, *DAMAGE):
            return
    _require(isinstance(table, Matrix | Grid | pd.DataFrame | None), "returns a table, or nothing")


def _check_view(stage: Stage, knowledge: Any) -> None:
    training = replace(planted_training(), y=None, resources={"knowledge": knowledge})
    try:
        distances = stage.build(training)
    except InputError as error:
        _lacks_files(error, knowledge)
        return
    if isinstance(distances, np.ndarray):
        known = distances[~np.isnan(distances)]
        _require(distances.shape == (len(training.genes),) * 2, "gives genes by genes")
        _require(np.allclose(distances, distances.T, equal_nan=True), "is symmetric")
        _require(((known >= 0) & (known <= 1)).all(), "stays in [0, 1]")
    _require(distances is not None, "returns distances")


_CHECKS_WITH_KNOWLEDGE = {"search": _check_search, "view": _check_view}
_CHECKS: dict[str, Callable[[Stage], None]] = {
    "preprocess": _check_preprocess,
    "prefilter": _check_prefilter,
    "reader": _check_reader,
    "fitness": _check_fitness,
    "classifier": _check_classifier,
}
