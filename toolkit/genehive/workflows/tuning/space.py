"""What a tuning may change: the options that declare a range, and any stage offered a choice."""

from collections.abc import Callable, Collection, Mapping
from copy import copy
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import product
from typing import Any

from genehive.errors import InputError, unknown_name
from genehive.method import CHAINED, STAGES, Method, Stage
from genehive.options import Option, split_names
from genehive.pipeline.composing import compose
from genehive.workflows.arguments import spellings

Place = tuple[str, str, str]
"""The kind of a stage, its name, and one of its options."""


@dataclass(frozen=True)
class Dimension:
    """Something to tune: one of ``values``, or else a number from ``low`` to ``high``."""

    name: str
    values: tuple[Any, ...] = ()
    low: Any = None
    high: Any = None
    log: bool = False

    def holds(self, value: Any) -> bool:
        if self.values:
            return value in self.values
        return isinstance(value, int | float) and self.low <= value <= self.high

    def describe(self) -> str:
        if self.values:
            return ", ".join(map(str, self.values))
        return f"{self.low!r}..{self.high!r}" + (" (log)" if self.log else "")


class Space:
    """The variations of a method.

    Parameters
    ----------
    wanted
        Stages to choose among, as in ``{"classifier": "svm,knn"}``, and the options to tune, as
        keys or patterns. Each has None for its declared range, ``"low..high"`` or ``(low, high)``,
        or values. If it names no option, all are tuned in the stages of ``kinds``.
    fixed
        Keys that the user has set, which are left alone unless ``wanted`` names them in full.
    """

    def __init__(
        self,
        base: Method,
        wanted: Mapping[str, Any],
        fixed: Collection[str] = (),
        kinds: Collection[str] = STAGES,
    ) -> None:
        self.base = base
        self.choices = [_choice(kind, wanted[kind]) for kind in STAGES if kind in wanted]
        self.compositions = self._compositions()
        stages = {
            (stage.spec.kind, stage.name): stage
            for method in self.compositions
            for stage in method.stages()
        }
        entries = {key: given for key, given in wanted.items() if key not in STAGES}
        self.options: dict[Place, Dimension] = {}
        self.by_pattern: set[Place] = set()
        for key, given in (entries or dict.fromkeys(f"{kind}.*" for kind in kinds)).items():
            found = self._matches(key, given, stages, fixed)
            if entries and not found:
                known = [f"{s.key}.{name}" for s in stages.values() for name in s.options]
                raise unknown_name("option to tune", key, [*STAGES, *known])
            self.options |= found if "*" not in key else found | self.options
            self.by_pattern = (
                self.by_pattern | set(found) if "*" in key else self.by_pattern - set(found)
            )
        if not self.dimensions:
            raise InputError(
                f"The method {base.name} declares nothing to tune. Give --space a range."
            )

    @property
    def dimensions(self) -> list[Dimension]:
        return [*self.choices, *self.options.values()]

    def in_base(self, place: Place) -> bool:
        """Whether the option belongs to the method as given, with no other stages on offer."""
        return not self.choices and _stage_at(self.base, place) is not None

    def without(self, places: Collection[Place]) -> "Space":
        narrowed = copy(self)
        narrowed.options = {
            place: each for place, each in self.options.items() if place not in places
        }
        return narrowed

    def draw(self, pick: Callable[[Dimension], Any]) -> Method:
        """Choose the stages, and then only those options that the chosen stages have."""
        method = self._with_stages([pick(choice) for choice in self.choices])
        options = {
            ".".join(place): pick(dimension)
            for place, dimension in self.options.items()
            if _stage_at(method, place)
        }
        return compose(method, options=options)

    def defaults(self) -> dict[Dimension, Any]:
        """Return the method's own value in every dimension that it has."""
        values = {
            choice: "+".join(stage.name for stage in self.base.stages(choice.name)) or "none"
            for choice in self.choices
        }
        return values | {
            dimension: _plain(stage.options[place[2]])
            for place, dimension in self.options.items()
            if (stage := _stage_at(self.base, place))
        }

    def _with_stages(self, names: Any) -> Method:
        stages = {
            choice.name: name.split("+") if choice.name in CHAINED else name
            for choice, name in zip(self.choices, names, strict=True)
        }
        return compose(self.base, **stages)

    def _compositions(self) -> list[Method]:
        """Compose each combination that works, and refuse a stage that works in none."""
        working, refusals = {}, {}
        for names in product(*(choice.values for choice in self.choices)):
            try:
                working[names] = self._with_stages(names)
            except InputError as error:
                refusals[names] = error
        usable = {pair for names in working for pair in enumerate(names)}
        for names, refusal in refusals.items():
            if not working or not usable.issuperset(enumerate(names)):
                raise refusal
        return list(working.values())

    def _matches(
        self, key: str, given: Any, stages: Mapping[tuple[str, str], Stage], fixed: Collection[str]
    ) -> dict[Place, Dimension]:
        found = {}
        for (kind, name), stage in stages.items():
            declared = {option.name: option for option in stage.spec.all_options}
            varies = any(each == kind and other != name for each, other in stages)
            for option in stage.options:
                keys, known = spellings(stage, option), declared.get(option)
                by_pattern = any(fnmatchcase(each, key) for each in keys) and not (
                    set(keys) & set(fixed) or not (known and known.tune)
                )
                if key in keys or by_pattern:
                    label = keys[1] if varies else f"{stage.key}.{option}"
                    found[kind, name, option] = _dimension(label, stage, option, known, given)
        return found


def _stage_at(method: Method, place: Place) -> Stage | None:
    return next((stage for stage in method.stages(place[0]) if stage.name == place[1]), None)


def _choice(kind: str, given: Any) -> Dimension:
    if names := tuple(dict.fromkeys(split_names(given))):
        return Dimension(kind, names)
    raise InputError(f"Name the choices for the {kind}, as in --space {kind}=A,B.")


def _dimension(
    label: str, stage: Stage, option: str, declared: Option | None, given: Any
) -> Dimension:
    def checked(value: Any) -> Any:
        if isinstance(value, dict):
            raise InputError(f"{label} cannot be tuned over mappings. Give numbers or words.")
        return _plain(stage.with_options({option: value}).options[option])

    if given is None or given in ("", True):
        if not (declared and declared.tune):
            raise InputError(f"{label} declares no range. Give one, as in {label}=1..10 or =A,B.")
        given = declared.tune if declared.type in (int, float) else list(declared.tune)
    if isinstance(given, str):
        given = tuple(given.split("..")) if ".." in given else list(split_names(given))
    if not isinstance(given, tuple):
        values = given if isinstance(given, list) else [given]
        if not values:
            raise InputError(f"{label} has no values to try. Give at least one.")
        return Dimension(label, tuple(dict.fromkeys(map(checked, values))))
    match [checked(end) for end in given]:
        case [int() | float() as low, int() | float() as high] if low <= high:
            return Dimension(label, (), low, high, bool(declared and declared.log and low > 0))
    raise InputError(f"The range of {label} must be two numbers, the lower first, as in 1..10.")


def _plain(value: Any) -> Any:
    """Write names as text, which options take back, and which Optuna can store."""
    return ",".join(value) if isinstance(value, tuple) else value
