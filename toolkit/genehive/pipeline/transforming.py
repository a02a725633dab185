"""Applies fitted preprocessors a few samples at a time.

On a large cohort, fresh memory for a step's result costs more than its arithmetic.
"""

from collections.abc import Sequence

from genehive.contracts import Floats, Transform

_BLOCK_CELLS = 1 << 20


def transformed(transforms: Sequence[Transform], X: Floats, *, overwrite: bool = False) -> Floats:
    """Put the samples through each transform in turn. With ``overwrite``, ``X`` may be reused."""
    result, step = X, max(1, _BLOCK_CELLS // X.shape[1])
    for start in range(0, len(X), step):
        given = block = X if step >= len(X) else X[start : start + step]
        for transform in transforms:
            block = transform.transform(block)
        if given is X:
            return block
        if block is not given:
            if result is X and not overwrite:
                result = X.copy()
            result[start : start + step] = block
    return result
