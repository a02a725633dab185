"""The toolkit as scikit-learn estimators, for pipelines and for anyone's own validation."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from genehive.arrays import Truth
from genehive.contracts import Bools, Floats, Training
from genehive.dataset import Dataset
from genehive.errors import InputError, counted
from genehive.inspection.gaps import blanks_are_undetected, gap_findings
from genehive.inspection.strays import stray_findings
from genehive.method import Method
from genehive.outcomes import Answers, Classes, Outcome, Survival, Tested, follow_up
from genehive.outcomes.times import cohorts_of
from genehive.pipeline.composing import Names, compose
from genehive.pipeline.fitting import fit
from genehive.pipeline.resources import load_resources
from genehive.pipeline.scoring import with_class_codes
from genehive.pipeline.seeds import RunStream, child_seed
from genehive.reading.doubts import FEWEST_EVENTS
from genehive.reading.gaps import undetected_level
from genehive.reading.roles import parts_of

_ARRAY_RULES: dict[str, Any] = {"dtype": np.float64, "order": "C", "ensure_all_finite": "allow-nan"}
_Question = tuple[Method, Floats, Truth | None, Outcome]


class _PanelEstimator(BaseEstimator):
    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        method: Any = None,
        *,
        preprocess: Names = None,
        prefilter: Names = None,
        search: str | None = None,
        fitness: str | None = None,
        classifier: Any = None,
        options: Mapping[str, Any] | None = None,
        max_genes: int | None = None,
        include: Names = None,
        exclude: Names = None,
        max_evaluations: int | None = None,
        time_limit: float | None = None,
        panel_only: bool | None = None,
        sensitivity: float | None = None,
        specificity: float | None = None,
        threshold: float | None = None,
        prevalence: Any = None,
        as_genes: Names = None,
        knowledge: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.method = method
        self.preprocess = preprocess
        self.prefilter = prefilter
        self.search = search
        self.fitness = fitness
        self.classifier = classifier
        self.options = options
        self.max_genes = max_genes
        self.include = include
        self.exclude = exclude
        self.max_evaluations = max_evaluations
        self.time_limit = time_limit
        self.panel_only = panel_only
        self.sensitivity = sensitivity
        self.specificity = specificity
        self.threshold = threshold
        self.prevalence = prevalence
        self.as_genes = as_genes
        self.knowledge = knowledge
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike | None = None, groups: Any = None) -> Self:
        """Choose the panel. Inner folds keep the samples of each of ``groups`` together."""
        method, values, truth, outcome = self._question(X, y)
        if groups is not None:
            check_consistent_length(values, groups)
            groups = np.unique(groups, return_inverse=True)[1]
        numbered = np.array([f"x{column}" for column in range(values.shape[1])], object)
        genes = getattr(self, "feature_names_in_", numbered)
        resources = load_resources(method, genes.tolist(), self.knowledge)
        training = Training(values, truth, groups, genes, resources=resources, outcome=outcome)
        method, training = self._inspected(method, training)
        self.fit_ = fit(
            method, training, child_seed(self._seed(), RunStream.FINAL_FIT), checked=False
        )
        self.genes_ = training.genes[self.fit_.panel].tolist()
        return self

    def _inspected(self, method: Method, training: Training) -> tuple[Method, Training]:
        """Set aside what is no gene, and give blanks their meaning, as ``select`` does."""
        own = (*method.include, *method.exclude, *parts_of(self.as_genes or ()))
        dataset = Dataset(pd.DataFrame(training.X, None, training.genes, copy=False), own_genes=own)
        findings = list(stray_findings(dataset)) if hasattr(self, "feature_names_in_") else []
        aside = [gene for finding in findings for gene in finding.genes]
        self.undetected_, gaps = None, np.isnan(training.X)
        if gaps.any() and blanks_are_undetected(training.X, dataset.values):
            self.undetected_ = undetected_level(dataset)
        elif gaps.any() and training.y is not None:
            gappy, kinds = (
                np.flatnonzero(gaps.any(axis=0)),
                training.outcome.populations(training.y),
            )
            findings += gap_findings(dataset, gaps[:, gappy], gappy, kinds)
        for finding in findings:
            warnings.warn(_in_python(finding.message), stacklevel=3)
        training = replace(training, X=self._filled(training.X), values=dataset.values)
        return replace(method, exclude=(*method.exclude, *aside)), training

    def _filled(self, X: Floats) -> Floats:
        return X if self.undetected_ is None else np.where(np.isnan(X), self.undetected_, X)

    def _question(self, X: ArrayLike, y: Any) -> _Question:
        if y is None:
            method = self._compose()
            if not (method.needs_labels or is_classifier(self)):
                return method, validate_data(self, X, **_ARRAY_RULES), None, Classes()
        values, labels = validate_data(self, X, y, **_ARRAY_RULES)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y must hold at least two classes; got one class.")
        method, names = self._compose(), tuple(map(str, self.classes_))
        method = replace(method, classifier=with_class_codes(method.classifier, self.classes_))
        # As in scikit-learn, the second of two classes is the positive one.
        return method, values, codes, Classes(names, names[1] if len(names) == 2 else None)

    def _survival_question(self, X: ArrayLike, y: Any) -> _Question:
        values, truth = validate_data(self, X, **_ARRAY_RULES), _checked_follow_up(y)
        check_consistent_length(values, truth)
        if (events := int(truth["event"].sum())) < FEWEST_EVENTS:
            raise InputError(
                f"y has {counted(events, 'event')}, and a panel needs at least {FEWEST_EVENTS}."
            )
        return self._compose(Survival.kind), values, truth, Survival()

    def _answers(self, X: ArrayLike) -> Answers:
        check_is_fitted(self)
        values = validate_data(self, X, reset=False, **_ARRAY_RULES)
        return self.fit_.predict(Training(self._filled(values))).answers

    def _compose(self, outcome: str = Classes.kind) -> Method:
        parts = self.get_params(deep=False)
        del parts["as_genes"], parts["knowledge"], parts["random_state"]
        return compose(**parts, outcome=outcome)

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        if self.random_state is None or isinstance(self.random_state, np.random.Generator):
            return int(np.random.default_rng(self.random_state).integers(2**32))
        return int(check_random_state(self.random_state).randint(2**31))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = self.knowledge is None
        return tags


class GeneSelector(SelectorMixin, _PanelEstimator):
    """Keeps the columns of a gene panel, with their values as given.

    The parameters are those of ``genehive.select``, and the same seed gives the same panel.
    Nothing is validated or tracked here. ``y`` is classes, or follow-up as for ``PanelSurvival``.
    A frame's columns that are no genes are passed over with a warning, unless in ``as_genes``.

    Attributes
    ----------
    genes_
        The panel, by column name, or as ``x0``, ``x1`` and so on.
    fit_
        All that was learned, with the search's record.
    undetected_
        The low value that stands for a blank, if blanks gathered in the faint genes.
    """

    def _question(self, X: ArrayLike, y: Any) -> _Question:
        with_fields = isinstance(y, np.ndarray) and y.dtype.names
        return self._survival_question(X, y) if with_fields else super()._question(X, y)

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.fit_.panel)


class PanelClassifier(ClassifierMixin, _PanelEstimator):
    """Chooses a gene panel and classifies by it. Parameters and attributes are ``GeneSelector``'s.

    Unlike a saved model, it never withholds a call.
    """

    def predict(self, X: ArrayLike) -> Any:
        calls = self._answers(X).calls
        return self.classes_[calls]

    def _has_probabilities(self) -> bool:
        if fitted := getattr(self, "fit_", None):
            return bool(fitted.predictor.rule.gives_probabilities)
        return hasattr(self._compose().classifier.build(), "predict_proba")

    @available_if(_has_probabilities)
    def predict_proba(self, X: ArrayLike) -> Floats:
        return self._answers(X).scores

    @available_if(lambda self: not self._has_probabilities())
    def decision_function(self, X: ArrayLike) -> Floats:
        scores = self._answers(X).scores
        return (scores[:, 1] - scores[:, 0]) / 2 if len(self.classes_) == 2 else scores

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class PanelSurvival(_PanelEstimator):
    """Chooses a prognostic panel. Parameters and attributes are ``GeneSelector``'s.

    As in scikit-survival, ``y`` is a structured array: first whether the event was seen, as
    booleans, and then the time. Unlike a saved model, it never withholds a risk.
    """

    def predict(self, X: ArrayLike) -> Floats:
        """Return risks: higher is worse, and 0 is the median training patient's."""
        return self._answers(X).scores[:, -1]

    def score(self, X: ArrayLike, y: Any) -> float:
        """Return Harrell's concordance index."""
        truth, answers = _checked_follow_up(y), self._answers(X)
        check_consistent_length(answers.calls, truth)
        return Survival().score(truth, [Tested(0, np.arange(len(truth)), answers)])

    def _question(self, X: ArrayLike, y: Any) -> _Question:
        return self._survival_question(X, y)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _in_python(message: str) -> str:
    """Keep a finding's first sentence. The rest is advice on options of the command line."""
    remedy = "Take any back with as_genes."
    if "--as-genes" not in message:
        remedy = "Fill them if they mean not detected; else a score may rest on them."
    return f"{message.partition('. ')[0]}. {remedy}"


def _checked_follow_up(y: Any) -> Truth:
    fields = y.dtype.names if isinstance(y, np.ndarray) and y.ndim == 1 else None
    if not fields or len(fields) < 2 or y.dtype[0] != np.bool_ or y.dtype[1].kind not in "fiu":
        raise InputError(
            "y must be a structured array with booleans for the events first and the times second. "
            "Make one with genehive.outcomes.follow_up(event, time), or scikit-survival's Surv."
        )
    event, time = y[fields[0]], y[fields[1]]
    if not (np.isfinite(time) & (time >= 0)).all():
        raise InputError("y holds negative or missing times. Correct them, or drop those samples.")
    return follow_up(event, time, cohorts_of(y))
