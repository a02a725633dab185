"""From the margins of one-against-one classifiers to calls and class scores, as libsvm has them.

Margins are samples by pairs, in the order of ``np.triu_indices``: positive for a pair's first
class, and NaN for no vote. Saved models vote through this module, so its answers must not change.
"""

import numpy as np

from genehive.contracts import Floats, Ints

TIE = 1e-7
"""A margin up to this is a tie, whatever rounding made of it, and goes to the later class."""


def vote(margins: Floats, n_classes: int) -> Ints:
    """Call the class with the most votes, the first of them in a tie."""
    return _votes_and_sums(margins, n_classes)[0].argmax(axis=1)


def vote_scores(margins: Floats, n_classes: int) -> Floats:
    """Score each class as scikit-learn's SVC does: its votes, with margins to break ties."""
    votes, sums = _votes_and_sums(margins, n_classes)
    return sums if n_classes == 2 else votes + sums / (3 * (np.abs(sums) + 1))


def _votes_and_sums(margins: Floats, n_classes: int) -> tuple[Floats, Floats]:
    first, second = np.eye(n_classes)[np.array(np.triu_indices(n_classes, 1))]
    votes = (margins > TIE) @ first + (margins <= TIE) @ second
    # Not BLAS, whose rounding depends on how many samples there are.
    return votes, np.einsum("sp,pc->sc", np.nan_to_num(margins), first - second)
