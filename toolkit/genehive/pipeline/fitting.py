"""The one function that learns a panel and a predictor from training samples.

Validation, tuning, comparison and the estimators all call ``fit``. It never sees a held-out
sample, reads no file and tracks nothing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from genehive.contracts import Ints, Progress, Training
from genehive.errors import InputError, listing
from genehive.method import Method, Stage
from genehive.models.clinical import Clinical
from genehive.models.predictor import Prediction, Predictor
from genehive.models.rules import Outside, Rule
from genehive.models.steps import Steps, narrow
from genehive.pipeline.aligning import align_cohorts, beyond_covariates
from genehive.pipeline.classifying import fit_classifier, fit_rule, frozen
from genehive.pipeline.features import Preprocessed
from genehive.pipeline.finishing import build_predictor
from genehive.pipeline.prefiltering import run_prefilters
from genehive.pipeline.preprocessing import fit_steps, preprocessing_plan
from genehive.pipeline.restraining import restrained
from genehive.pipeline.searching import Found, SearchRecord, run_search
from genehive.pipeline.seeds import FitStream, Seed, generator
from genehive.registry import registry


@dataclass(frozen=True, kw_only=True)
class Fit:
    """What was learned. Genes are columns of the training matrix, and classes are its codes.

    Parameters
    ----------
    columns
        The genes that were not excluded. No other has any effect, even on normalisation.
    steps
        The fitted preprocessing, over ``columns``.
    candidates
        The genes that passed the prefilters, in their order.
    references
        The genes of the panel that serve only as a yardstick.
    predictor, reads
        The predictor, unless there were no labels, and the genes that it takes.
    cut_short
        The limit that ended the search, if one did.
    notes
        What was done, in sentences for the user.
    """

    columns: Ints
    steps: Steps
    candidates: Ints
    panel: Ints
    references: Ints
    predictor: Predictor | None
    reads: Ints
    search: SearchRecord | None
    cut_short: str | None
    path: Sequence[Ints]
    details: Mapping[str, Any]
    notes: Sequence[str]

    def predict(self, samples: Training) -> Prediction:
        """Answer for samples that have every gene of the training matrix."""
        if self.predictor is None:
            raise InputError("This panel was chosen without labels, so it cannot call samples.")
        return self.predictor.predict(samples.take_genes(self.reads).X, samples.covariates)


def one_thread() -> Any:
    """Hold BLAS to one thread, so that its sums, and our results, are the same in any worker."""
    return _thread_pools().limit(limits=1)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def fit(
    method: Method,
    training: Training,
    seed: Seed = 0,
    progress: Progress | None = None,
    *,
    checked: bool = True,
) -> Fit:
    """Preprocess, prefilter, search, and build the predictor. Unchecked, it withholds no call."""
    return fit_rows(method, training, None, seed, progress, checked=checked)[0]


def fit_rows(
    method: Method,
    given: Training,
    rows: Ints | None,
    seed: Seed,
    progress: Progress | None = None,
    *,
    checked: bool = True,
) -> tuple[Fit, Preprocessed]:
    """Fit on these rows alone, and return them preprocessed too: they are costly to make again."""
    training = given if rows is None else given.take_samples(rows)
    check_fit(method, training)
    labels = training.y
    columns = np.delete(np.arange(training.X.shape[1]), training.columns_of(method.exclude))
    training = replace(
        training.take_genes(columns),
        y=None if labels is None else training.outcome.renumbered(labels),
        max_genes=method.max_genes,
        level_free=bool(method.fitness and method.fitness.spec.level_free),
        rng=generator(seed, FitStream.PREPROCESS),
    )
    clinical = None
    if training.covariates is not None:
        clinical = Clinical.fit(training.covariates)
        training = replace(training, covariates=clinical.transform(training.covariates))
    with one_thread():
        plan, yardsticks = preprocessing_plan(method, training)
        steps, training = fit_steps(plan, training, given.X)
        forced = training.columns_of(list(dict.fromkeys((*method.include, *yardsticks))))
        candidates, found = _choose(method, training, forced, seed, progress)
        rows = np.arange(len(given.X)) if rows is None else rows
        samples = Preprocessed(given, rows, columns, steps, clinical, replace(training, y=labels))
        panel, predictor = found.panel[: method.max_genes], None
        reads = panel
        if labels is not None:
            stage = method.classifier.with_options(found.classifier_options)
            panel, rule = _classify(stage, samples, found.panel, len(forced), seed)
            rehearsing, rule = (
                generator(seed, FitStream.REHEARSAL),
                frozen(rule, samples.features(panel)),
            )
            found, rule = restrained(stage, samples, replace(found, panel=panel), rule, rehearsing)
            predictor, reads = build_predictor(
                method,
                samples,
                found,
                rule,
                classifier=stage,
                choose_again=partial(_choose_again, method, training, forced, seed),
                rng=rehearsing,
                checked=checked,
            )
    if record := found.record:
        record = replace(record, front=[(columns[genes], values) for genes, values in record.front])
    references = np.isin(panel, [*training.columns_of(yardsticks), *found.references])
    done = (step.transform.describe() for step in samples.panel_steps(panel) or steps)
    fitted = Fit(
        columns=columns,
        steps=steps,
        candidates=columns[candidates],
        panel=columns[panel],
        references=columns[panel[references]],
        predictor=predictor,
        reads=columns[reads],
        search=record,
        cut_short=found.cut_short,
        path=[columns[genes] for genes in found.path],
        details=found.details,
        notes=[*filter(None, done), *found.notes],
    )
    return fitted, samples


def check_fit(method: Method, training: Training) -> None:
    """Refuse a method that cannot work on these samples."""
    if training.y is None and method.needs_labels:
        raise InputError(
            f"The method {method.name} needs the class of each sample; pass them as y."
        )
    kind = training.outcome.kind
    if unfit := [stage for stage in method.stages() if not stage.spec.serves(kind)]:
        stage = unfit[0]
        others = [
            each.name for each in registry().components(stage.spec.kind) if kind in each.outcomes
        ]
        raise InputError(
            f"The {stage.spec.kind} {stage.name} is for {' or '.join(stage.spec.outcomes)}"
            f", not for {kind}. Use another method, or one of these: {listing(others) or 'none'}."
        )
    training.columns_of(method.include)
    if len(training.columns_of(method.exclude)) == training.X.shape[1]:
        raise InputError("Every gene is excluded. Exclude fewer.")


def _choose(
    method: Method, training: Training, forced: Ints, seed: Seed, progress: Progress | None = None
) -> tuple[Ints, Found]:
    training = training if training.level_free else align_cohorts(training)
    # A fitness is given the covariates beside the genes; no other stage of the choosing is.
    added = beyond_covariates(training) if method.prefilter or not method.fitness else training
    candidates = _prefilter(
        method, replace(added, rng=generator(seed, FitStream.PREFILTER)), forced
    )
    searched = training if method.fitness else added
    return candidates, run_search(method, searched, candidates, forced, seed, progress)


def _choose_again(method: Method, training: Training, forced: Ints, seed: Seed, rows: Ints) -> Ints:
    """Return the panel that these rows alone would get."""
    part = training.take_samples(rows)
    part = replace(part, y=part.outcome.renumbered(part.labels))
    return _choose(method, part, forced, seed)[1].panel[: method.max_genes]


def _prefilter(method: Method, training: Training, forced: Ints) -> Ints:
    free = np.delete(np.arange(training.X.shape[1]), forced)
    if not len(free):
        return free
    return free[run_prefilters(method.prefilter, training.take_genes(free))]


def _classify(
    stage: Stage, samples: Preprocessed, panel: Ints, n_forced: int, seed: Seed
) -> tuple[Ints, Rule]:
    """Return the panel, which a classifier that selects genes may narrow, and the fitted rule."""
    y, cap = samples.whole.labels, samples.whole.max_genes
    state = int(generator(seed, FitStream.CLASSIFIER).integers(2**32))
    if stage.spec.selects_genes and len(np.unique(y)) > 1:
        classifier = fit_classifier(
            stage, align_cohorts(samples.whole.take_genes(panel)).X, y, state
        )
        read = np.array(list(dict.fromkeys([*range(n_forced), *classifier.columns_])), np.int64)
        refit = narrow(samples.steps) or samples.clinical or samples.whole.cohorts is not None
        if not refit and (cap is None or len(read) <= cap):
            return panel[read], Outside.of(classifier.on_columns(read))
        panel = panel[read]
    return panel[:cap], fit_rule(stage, samples.features(panel[:cap]), state)
