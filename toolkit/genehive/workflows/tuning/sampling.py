"""Optuna's part: proposing, pruning and keeping trials. No other module imports it.

Each value is drawn by a new sampler, seeded by the trial's number and the option's name. A trial
so depends on the finished ones alone, and comes out the same after a kill at any moment.
"""

import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import optuna
import sqlalchemy
from alembic.runtime.migration import MigrationContext
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.exceptions import StorageInternalError, UpdateFinishedTrialError
from optuna.trial import TrialState
from sqlalchemy.exc import SQLAlchemyError

from genehive.errors import InputError, import_extra
from genehive.files import digest
from genehive.runs.tracking.location import database_file, is_server, without_password
from genehive.workflows.tuning.objectives import Goal
from genehive.workflows.tuning.space import Dimension

_STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}
_TRIALS_BEFORE_PRUNING = 5
_FOLDS_BEFORE_PRUNING = 2


class Trials:
    """An Optuna study, in memory or in a database that several commands share.

    ``tracked_in`` is the MLflow store of the same command, which that database must not be.
    """

    def __init__(
        self,
        storage: str | None,
        name: str,
        objectives: Sequence[Goal],
        seed: int,
        *,
        tracked_in: str | None = None,
    ) -> None:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self.storage = (
            _database(storage, tracked_in) if storage else optuna.storages.InMemoryStorage()
        )
        self.seed = seed
        self.study = optuna.create_study(
            storage=self.storage,
            study_name=name,
            directions=["maximize" if each.maximize else "minimize" for each in objectives],
            pruner=optuna.pruners.MedianPruner(_TRIALS_BEFORE_PRUNING, _FOLDS_BEFORE_PRUNING),
            load_if_exists=True,
        )
        self._id = self.storage.get_study_id_from_name(name)

    def remaining(self, total: int, worker: str) -> Iterator["Trial"]:
        """Yield trials until ``total`` are finished, by this worker or by others.

        First come those that it left when it was killed, then new ones, and last those that
        others hold: a live worker cannot be told from a dead one, and helping costs nothing.
        """
        while True:
            trials = self.study.get_trials(deepcopy=False)
            running = [each for each in trials if each.state == TrialState.RUNNING]
            own = [each for each in running if each.user_attrs.get("worker", worker) == worker]
            if not own and len(trials) < total:
                trial = self.study.ask()
            elif running:
                trial = optuna.Trial(self.study, self.trial_id((own or running)[0].number))
            else:
                return
            with overtaken_quietly():
                if "worker" not in trial.user_attrs:
                    trial.set_user_attr("worker", worker)
                yield Trial(self, trial)

    def records(self) -> list[dict[str, Any]]:
        """Return what each finished trial was given in ``Trial.finish``."""
        trials = self.study.get_trials(deepcopy=False)
        return [each.user_attrs["record"] for each in trials if each.state.is_finished()]

    def front(self) -> list[int]:
        """Return the numbers of the trials that no other dominates."""
        return [each.number for each in self.study.best_trials]

    def importances(self) -> dict[str, float]:
        """Say how much each dimension mattered to being among the best trials (PED-ANOVA)."""
        with warnings.catch_warnings(action="ignore"):  # that there are too few trials to tell
            return optuna.importance.get_param_importances(self.study)

    def trial_id(self, number: int) -> int:
        return self.storage.get_trial_id_from_study_id_trial_number(self._id, number)


class Trial:
    """A trial under way."""

    def __init__(self, trials: Trials, trial: optuna.Trial) -> None:
        self.number = trial.number
        self.params: dict[str, Any] = {}
        self._trials, self._trial = trials, trial
        self._id = trials.trial_id(trial.number)
        self._reported = len(trials.storage.get_trial(self._id).intermediate_values)

    def pick(self, dimension: Dimension) -> Any:
        seed = int(digest(self._trials.seed, self.number, dimension.name)[:8], 16)
        sampler = optuna.samplers.TPESampler(seed=seed, multivariate=False, constant_liar=False)
        self._trials.study.sampler = sampler
        name, low, high = dimension.name, dimension.low, dimension.high
        value: Any
        if dimension.values:
            value = self._trial.suggest_categorical(name, dimension.values)
        elif _whole(dimension):
            value = self._trial.suggest_int(name, low, high, log=dimension.log)
        else:
            value = self._trial.suggest_float(name, low, high, log=dimension.log)
        self.params[name] = value
        return value

    def fix(self, dimension: Dimension, value: Any) -> None:
        """Put a value of our own on record. Optuna learns from it if it lies in the space."""
        self.params[dimension.name] = value
        if dimension.holds(value) and dimension.name not in self._trial.params:
            distribution = _distribution(dimension)
            inside = distribution.to_internal_repr(value)
            self._trials.storage.set_trial_param(self._id, dimension.name, inside, distribution)

    @property
    def prunable(self) -> bool:
        return self.number >= _TRIALS_BEFORE_PRUNING

    def lags(self, folds: int, total_so_far: float) -> bool:
        """Report a sum over the first folds. Say whether it is below that of most trials."""
        if folds > self._reported:
            self._trial.report(total_so_far, folds)
        return folds >= self._reported and self._trial.should_prune()

    def finish(self, record: dict[str, Any]) -> None:
        self._trial.set_user_attr("record", record)
        state = _STATES[record["state"]]
        self._trials.study.tell(self.number, record["values"], state, skip_if_finished=True)


@contextmanager
def overtaken_quietly() -> Iterator[None]:
    """Give up a trial that another worker has just finished."""
    with suppress(UpdateFinishedTrialError):
        yield


@contextmanager
def lost_storage_explained() -> Iterator[None]:
    try:
        yield
    except (StorageInternalError, SQLAlchemyError) as error:
        raise ConnectionError(
            f"The storage failed ({_cause(error)}). Run the same command when it is back."
        ) from error


def _cause(error: BaseException) -> str:
    return without_password(str(error.__cause__ or error)).strip().partition("\n")[0]


def _whole(dimension: Dimension) -> bool:
    return isinstance(dimension.low, int) and isinstance(dimension.high, int)


def _distribution(dimension: Dimension) -> BaseDistribution:
    if dimension.values:
        return CategoricalDistribution(dimension.values)
    kind = IntDistribution if _whole(dimension) else FloatDistribution
    return kind(dimension.low, dimension.high, log=dimension.log)


def _database(url: str, tracked_in: str | None) -> optuna.storages.RDBStorage:
    scheme, separator, rest = url.partition("://")
    if scheme in ("postgres", "postgresql"):
        import_extra("psycopg", "postgres")
        scheme = "postgresql+psycopg"
    address = scheme + separator + rest
    # Workers that start together on a new database can trip over each other's tables.
    for pause in (0, 0.2, 1):
        time.sleep(pause)
        try:
            if not _is_mlflows(address, tracked_in):
                return optuna.storages.RDBStorage(address)
        except (SQLAlchemyError, StorageInternalError, ImportError, ValueError) as error:
            cause = _cause(error)
        except RuntimeError as error:  # another Optuna's tables, with what to do about it
            raise InputError(f"Cannot use the storage {without_password(url)}. {error}") from error
        else:
            raise InputError(
                f"The storage {without_password(url)} is MLflow's database, and Optuna cannot "
                "share one. Give --storage another database."
            )
    raise InputError(
        f"Cannot use the storage {without_password(url)} ({cause}). "
        "Give a database that is up, such as postgresql://user@host/name."
    )


def _is_mlflows(address: str, tracked_in: str | None) -> bool:
    """Say whether MLflow is about to use a database, or has: both want its alembic_version."""
    if tracked_in and not is_server(tracked_in) and _place(tracked_in) == _place(address):
        return True
    with sqlalchemy.create_engine(address, poolclass=sqlalchemy.NullPool).connect() as connection:
        revision = MigrationContext.configure(connection).get_current_revision()
        tables = sqlalchemy.inspect(connection).get_table_names()
    return "experiments" in tables and not (revision or "").startswith("v")  # as in v3.2.0.a


def _place(address: str) -> object:
    """Return what is the same for a database, whichever driver or user reaches it."""
    url = sqlalchemy.make_url(address)
    file = database_file(address)
    return file.resolve() if file else (url.get_backend_name(), url.host, url.port, url.database)
