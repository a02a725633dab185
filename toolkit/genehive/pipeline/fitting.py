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
from genehive.pipeline.finishing import build_predictor
from genehive.pipeline.prefiltering import run_prefilters
from genehive.pipeline.preprocessed import Preprocessed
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
    rows = np.arange(len(given.X)) if rows is None else rows
    check_fit(method, training)
    labels = training.y
    columns = np.delete(np.arange(training.X.shape[1]), training.columns_of(method.exclude))
    training, clinical = _for_stages(method, training.take_genes(columns), seed)
    with one_thread():
        plan, yardsticks = preprocessing_plan(method, training)
        steps, training = fit_steps(plan, training, given.X)
        forced = training.columns_of(list(dict.fromkeys((*method.include, *yardsticks))))
        candidates, found = _choose(method, training, forced, seed, progress)
        samples = Preprocessed(given, rows, columns, steps, clinical, replace(training, y=labels))
        if labels is None:
            found = replace(found, panel=found.panel[: method.max_genes])
            predictor, reads = None, found.panel
        else:
            classifier = method.classifier.with_options(found.classifier_options)
            rng = generator(seed, FitStream.REHEARSAL)
            found, rule = _classify(classifier, samples, found, seed)
            rule = frozen(rule, samples.features(found.panel))
            found, rule = restrained(classifier, samples, found, rule, rng)
            predictor, reads = build_predictor(
                replace(method, classifier=classifier),
                samples,
                found,
                rule,
                choose_again=partial(_choose_again, method, training, forced, seed),
                rng=rng,
                checked=checked,
            )
    panel = found.panel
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


def _for_stages(method: Method, training: Training, seed: Seed) -> tuple[Training, Clinical | None]:
    """Number the classes from 0, standardise any covariates, and add what the method asks."""
    training = replace(
        training,
        y=None if training.y is None else training.outcome.renumbered(training.y),
        max_genes=method.max_genes,
        level_free=bool(method.fitness and method.fitness.spec.level_free),
        rng=generator(seed, FitStream.PREPROCESS),
    )
    if training.covariates is None:
        return training, None
    clinical = Clinical.fit(training.covariates)
    return replace(training, covariates=clinical.transform(training.covariates)), clinical


def _choose(
    method: Method, training: Training, forced: Ints, seed: Seed, progress: Progress | None = None
) -> tuple[Ints, Found]:
    training = training if training.level_free else align_cohorts(training)
    # A fitness is given the covariates beside the genes; no other stage of the choosing is.
    added = beyond_covariates(training) if method.prefilter or not method.fitness else training
    filtering = replace(added, rng=generator(seed, FitStream.PREFILTER))
    candidates = _prefilter(method, filtering, forced)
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


def _classify(stage: Stage, samples: Preprocessed, found: Found, seed: Seed) -> tuple[Found, Rule]:
    """Settle the panel, which a classifier that selects genes may narrow, and fit the rule."""
    training, panel = samples.whole, found.panel
    cap = training.max_genes
    state = int(generator(seed, FitStream.CLASSIFIER).integers(2**32))
    if stage.spec.selects_genes and len(np.unique(training.labels)) > 1:
        offered = align_cohorts(training.take_genes(panel))
        classifier = fit_classifier(stage, offered.X, training.labels, state)
        wanted = dict.fromkeys([*range(len(found.forced)), *classifier.columns_])
        read = np.array(list(wanted), np.int64)
        panel = panel[read]
        refit = narrow(samples.steps) or samples.clinical or training.cohorts is not None
        if not refit and (cap is None or len(panel) <= cap):
            return replace(found, panel=panel), Outside.of(classifier.on_columns(read))
    panel = panel[:cap]
    return replace(found, panel=panel), fit_rule(stage, samples.features(panel), state)
