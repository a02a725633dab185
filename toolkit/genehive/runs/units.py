"""A unit of work is one fit: of a method, on a fold of a data set, with a seed."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cloudpickle
import joblib
import numpy as np

from genehive.contracts import Training
from genehive.dataset import Dataset
from genehive.errors import InputError
from genehive.method import Method, Stage
from genehive.pipeline.fitting import Seed, child_seed, fit
from genehive.pipeline.stages import OwnEstimatorSpec
from genehive.results.record import versions
from genehive.runs.preparing import prepare_for, ready_to_fit, with_gene_names
from genehive.runs.tracking.runs import digest
from genehive.validation.outer import FoldResult, run_fold
from genehive.validation.plan import OuterFold

_ARRAYS = {"panel": np.int64, "calls": np.int64, "scores": np.float64}
_VALUES = (
    "probabilities",
    "search_score",
    "search_accuracy",
    "cut_short",
    "seconds",
    "candidates",
    "trace",
)


@dataclass(frozen=True)
class Failure:
    """Stands for the result of a unit that raised an error."""

    message: str


Outcome = FoldResult | Failure


@dataclass(frozen=True)
class Unit:
    """``work`` returns a record of JSON values, which ``key`` identifies for good."""

    key: str
    fold: OuterFold
    work: Callable[[], dict[str, Any]]

    def outcome(self, record: Mapping[str, Any]) -> Outcome:
        if "error" in record:
            return Failure(record["error"])
        fields: dict[str, Any] = {name: record[name] for name in _VALUES}
        fields |= {name: np.array(record[name], dtype) for name, dtype in _ARRAYS.items()}
        return FoldResult(self.fold, **fields)


class Cohort:
    """A labelled data set, checked and ready to be fitted by these methods or their variations.

    ``tuned`` marks the samples that any of them was tuned on.
    """

    def __init__(
        self, dataset: Dataset, methods: Sequence[Method], knowledge: str | os.PathLike[str] | None
    ) -> None:
        self._genes_as_read = dataset.X.columns
        dataset, self.inspection, self.tuned = prepare_for(methods, dataset)
        if dataset.y is None:
            raise InputError(
                f"{dataset.name} has no classes to judge a method by. "
                "Name them with --label-column or --labels."
            )
        self.dataset = dataset
        self.training = dataset.training()
        self._knowledge = knowledge
        self._versions = versions()
        # One object for each set of resources, since that is what a cluster is sent once.
        self._trainings: dict[str, Training] = {}

    @property
    def notes(self) -> list[str]:
        """What was done in reading, and the findings that put every score in doubt."""
        doubts = [each for each in self.inspection.findings if each.kind.endswith("-confounded")]
        return [*self.dataset.notes, *(each.message for each in doubts)]

    @property
    def batch_alone(self) -> float | None:
        """The balanced accuracy that the batches give away, if they are confounded with class."""
        confounded = any(each.kind == "batch-confounded" for each in self.inspection.findings)
        return self.inspection.batch_alone if confounded else None

    def whole(self, seed: Seed) -> OuterFold:
        """The fold that tests nothing: the final fit of ``select`` with this seed."""
        rows = np.arange(len(self.training.X))
        return OuterFold(0, 0, rows, rows[:0], child_seed(seed, 0))

    def units(self, method: Method, folds: Sequence[OuterFold]) -> list[Unit]:
        """Return the method's fit on each fold, or refuse a method that cannot work here."""
        method = with_gene_names(method, self._genes_as_read, self.dataset.symbols)
        knowledge = self._knowledge if method.search.spec.resources else None
        coded, training = ready_to_fit(method, self.dataset, knowledge)
        known = joblib.hash(training.resources)
        training = self._trainings.setdefault(
            known, replace(self.training, resources=training.resources)
        )
        context = digest(self.dataset.checksum, known, _method_key(method), self._versions)
        return [
            Unit(digest(context, _fold_key(fold)), fold, partial(_record, coded, training, fold))
            for fold in folds
        ]


def _method_key(method: Method) -> list[Any]:
    settings = method.to_dict() | {"name": None, "tuned_on": None}
    return [settings, [_code_digest(stage) for stage in method.stages()]]


def _fold_key(fold: OuterFold) -> list[Any]:
    return [fold.train.tolist(), fold.test.tolist(), fold.seed.entropy, fold.seed.spawn_key]


def _code_digest(stage: Stage) -> list[str | None]:
    """Tell apart the states of a component that is being written, whose version stays the same."""
    target = stage.spec.target
    if isinstance(target, str):
        return [_module_digest(target.partition(":")[0]) if ":" in target else None]
    # Code from a script or a notebook is pickled by value, and any other by name.
    code = type(stage.build()) if isinstance(stage.spec, OwnEstimatorSpec) else target
    return [
        sha256(cloudpickle.dumps(target)).hexdigest(),
        _module_digest(getattr(code, "__module__", "__main__")),
    ]


@cache
def _module_digest(name: str) -> str | None:
    module = None if name == "__main__" else find_spec(name)
    if module is None or not (module.has_location and module.origin):
        return None
    return sha256(Path(module.origin).read_bytes()).hexdigest()


def _record(method: Method, training: Training, fold: OuterFold) -> dict[str, Any]:
    try:
        run = partial(run_fold, controls=False) if len(fold.test) else _fit_whole
        result = run(method, training, fold)
    except Exception as error:
        return {"error": " ".join(f"{type(error).__name__}: {error}".split())}
    arrays = {name: np.asarray(getattr(result, name)).tolist() for name in _ARRAYS}
    return arrays | {name: getattr(result, name) for name in _VALUES}


def _fit_whole(method: Method, training: Training, fold: OuterFold) -> FoldResult:
    started = time.perf_counter()
    fitted = fit(method, training, fold.seed)
    search = fitted.search
    return FoldResult(
        fold,
        fitted.panel,
        calls=fold.test,
        scores=np.empty(0),
        probabilities=False,
        search_score=search.score if search else None,
        search_accuracy=search.accuracy if search else None,
        cut_short=fitted.cut_short,
        seconds=time.perf_counter() - started,
        candidates=search.candidates if search else None,
        trace=search.trace if search else [],
    )
