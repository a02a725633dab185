"""What was read, and what looks wrong with it."""

from dataclasses import asdict, dataclass
from typing import Any

from genehive import scale
from genehive.dataset import Dataset
from genehive.errors import InputError, listing


@dataclass(frozen=True)
class Finding:
    """One thing to know about the data: its kind, a sentence, and the names involved."""

    kind: str
    message: str
    samples: tuple[str, ...] = ()
    genes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Inspection:
    """The size of a cohort, its scale and the findings. ``missing`` counts empty values."""

    samples: int
    genes: int
    classes: dict[str, int]
    missing: int
    scale: str
    findings: tuple[Finding, ...]

    def to_dict(self) -> dict[str, Any]:
        """Return what ``genehive inspect --json`` prints."""
        return asdict(self)


def prepare(dataset: Dataset) -> tuple[Dataset, Inspection]:
    """Return the cohort as a selection uses it, and what was found in it."""
    counts = {} if dataset.y is None else dataset.y.value_counts().to_dict()
    if len(counts) == 1:
        raise InputError("There is only one class. Name two or more with --classes.")
    if single := [name for name, count in counts.items() if count == 1]:
        raise InputError(f"{listing(single)} has one sample. Leave it out with --classes.")
    X = dataset.X
    described = getattr(scale, "describe_scale", lambda X: "unknown")(X.to_numpy())
    return dataset, Inspection(*X.shape, counts, int(X.isna().to_numpy().sum()), described, ())
