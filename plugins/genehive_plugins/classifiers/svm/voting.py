"""From the decision values of class pairs to calls and class scores."""

import numpy as np

from genehive.contracts import Floats, Ints
from genehive_plugins.classifiers.svm.workspace import TIE, class_pairs


def _votes_and_margins(values: Floats, n_classes: int) -> tuple[Floats, Floats]:
    """``values`` is samples by pairs, positive for a pair's first class, NaN for no vote."""
    first, second = np.eye(n_classes)[np.array(class_pairs(n_classes)).T]
    votes = (values > TIE) @ first + (values <= TIE) @ second
    return votes, np.nan_to_num(values) @ (first - second)


def vote(values: Floats, n_classes: int) -> Ints:
    """Call the class with the most votes, the first of them in a tie."""
    return _votes_and_margins(values, n_classes)[0].argmax(axis=1)


def vote_scores(values: Floats, n_classes: int) -> Floats:
    """Score each class as scikit-learn's SVC does: its votes, with margins to break ties."""
    votes, margins = _votes_and_margins(values, n_classes)
    return margins if n_classes == 2 else votes + margins / (3 * (np.abs(margins) + 1))
