"""``compare``: methods by data sets by seeds, on identical folds."""

from genehive.results.comparison import Comparison
from genehive.workflows.comparison.design import compare

__all__ = ["Comparison", "compare"]
