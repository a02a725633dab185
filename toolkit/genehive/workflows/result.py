"""What ``select`` returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from genehive.models.model import Model, load
from genehive.results.record import unstored
from genehive.results.selection import SelectionRecord
from genehive.results.summary import summary_lines
from genehive.results.verdict import verdict

if TYPE_CHECKING:
    from genehive.report.figures import Figures


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(SelectionRecord):
    """A finished selection. ``Result.open(folder)`` reads one that was made earlier.

    ``fitted_model`` is that of a selection made in this process: it needs no loading, and no trust.
    """

    fitted_model: Model | None = unstored(None)

    @cached_property
    def model(self) -> Model:
        """The saved model, which calls new samples."""
        return self.fitted_model or load(self.folder)

    @property
    def verdict(self) -> list[str]:
        """What the validation showed, in plain sentences."""
        return verdict(self)

    @property
    def figures(self) -> "Figures":
        """The report's figures by name, each as a new Matplotlib figure."""
        from genehive.report.figures import Figures
        from genehive.report.selection import charts_of

        return Figures(charts_of(self))

    def __repr__(self) -> str:
        return "\n".join(summary_lines(self))

    def _repr_html_(self) -> str:
        from genehive.report.selection import notebook_html

        return notebook_html(self)
