"""All randomness flows from one seed, by named streams. Their numbers decide every result."""

from enum import IntEnum

import numpy as np

from genehive.options import Option

Seed = int | np.random.SeedSequence
SEED = Option("seed", int, 0, "Seed of every random choice", low=0, high=2**53)


class RunStream(IntEnum):
    """The children of a run's seed."""

    FINAL_FIT = 0
    SPLITS = 1
    FOLD_FITS = 2
    BATCH_FITS = 3
    SHUFFLES = 4
    TUNING_HOLDOUT = 5
    TUNING_FOLDS = 6
    COHORT_FITS = 7


class FitStream(IntEnum):
    """The children of a fit's seed."""

    PREPROCESS = 0
    PREFILTER = 1
    FITNESS = 2
    SEARCH = 3
    CLASSIFIER = 4
    REHEARSAL = 5
    CONTROLS = 100


def child_seed(seed: Seed, *path: int) -> np.random.SeedSequence:
    """Derive an independent seed. Unlike ``spawn``, the same call always gives the same one."""
    parent = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
    return np.random.SeedSequence(parent.entropy, spawn_key=(*parent.spawn_key, *map(int, path)))


def generator(seed: Seed, *path: int) -> np.random.Generator:
    return np.random.default_rng(child_seed(seed, *path))
