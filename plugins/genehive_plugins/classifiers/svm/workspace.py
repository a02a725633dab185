"""The memory that the SVM kernels work in. It is laid out once, and serves every subset."""

from typing import Any

import numpy as np

from genehive.contracts import Floats, Ints
from genehive_plugins.classifiers.block import LANES, Block, array_field, array_in, make_block

Workspace = Any
"""A record of type ``_WORKSPACE``. Samples are sorted by class."""

MOST_C_TIMES_KERNEL = 1e9
"""Beyond this, rounding error would swamp the margins, so the kernel is scaled down to it. That
is the same as a smaller C, and the hyperplane has long stopped depending on C by then."""

EFFORT_OF_A_CALL = 10**8
"""Multiplications, roughly, after which a kernel returns to Python, so that Ctrl-C is heard."""

DUAL, GAP, LOWER, UPPER, LABEL = range(5)
COLUMN, DIRECTION, RISE, FALL, LAST = range(5)

_STATE = np.dtype(
    [
        ("first", "i8"),  # the pair's classes
        ("second", "i8"),
        ("first_start", "i8"),  # where their samples start
        ("second_start", "i8"),
        ("members", "i8"),  # its number of samples, of which `split` are of the first class
        ("split", "i8"),
        ("first_row", "i8"),
        ("first_inverse", "i8"),
        ("basis", "i8"),  # the size of the basis
        ("stamp", "i8"),  # the kernel, or for a fold's state the fold, that it was solved for
        ("kernel", "i8"),  # the stamp of its rows
        ("bias", "f8"),
        ("scale", "f8"),  # the largest kernel value met
        ("noise", "f8"),  # an estimate of the rounding error in the gaps
        ("stale", "i8"),  # whether the gaps must be worked out afresh
        ("loose", "i8"),  # whether the problem left the bias open
    ]
)
_WORKSPACE = np.dtype(
    [
        ("n_samples", "i8"),
        ("n_classes", "i8"),
        ("n_pairs", "i8"),
        ("n_folds", "i8"),
        # Stamps say what a row or a state was computed for. Each new one is a tick of the clock.
        ("clock", "i8"),
        ("subset_stamp", "i8"),
        ("kernel_stamp", "i8"),
        ("fold_stamp", "i8"),
        # How far the work has come, so that it can go on after a pause.
        ("effort", "i8"),  # a pause begins below 0; only work that it will not lose is counted
        ("exact", "i8"),  # whether margins are wanted, or only votes
        ("place", "i8"),  # in the batch
        ("beat", "f8"),
        ("turn", "i8"),  # in `order`
        ("loss", "i8"),
        ("wrong_folds", "i8"),
        ("solving", "i8"),  # a state, or -1
        ("n_leaving", "i8"),
        ("eased", "i8"),  # the member that leaves only as far as it must to be wrong, or -1
        ("moves", "i8"),
        ("restarts", "i8"),
        ("laxity", "f8"),  # a factor on the tolerance
        # The kernel. Its rows are computed when they are first needed.
        ("values", array_field("f8", 2)),  # genes by samples
        ("peaks", array_field("f8")),  # the most that each gene can add to C times the kernel
        ("moments", array_field("f8", 3)),  # genes by powers by folds
        ("genes", array_field("i8")),
        ("n_genes", "i8"),
        ("n_shared", "i8"),  # of those, the first, which recent subsets had too
        ("shared_stamp", "i8"),
        ("unplaced", array_field("i8")),  # by gene; zero between subsets
        ("rank", "i8"),  # a bound on its rank
        ("shrink", "f8"),  # see MOST_C_TIMES_KERNEL
        ("gamma_rule", "i8"),
        ("gamma", "f8"),  # 0 for the linear kernel
        ("distances", array_field("f8", 2)),  # squared
        ("distance_stamps", array_field("i8")),
        # If linear, of the shared genes alone. Padded, so that lanes load from anywhere in a row.
        ("gram", array_field("f8", 2)),
        ("gram_stamps", array_field("i8")),
        ("rows", array_field("f8", 2)),  # from a state's first_row: the kernel of its members
        ("row_stamps", array_field("i8")),
        ("spare_row", "i8"),  # for a sample that is no member
        # State p + k * n_pairs is version k of class pair p. Version 0 has all its samples,
        # and version 1 those of the current fold.
        ("states", array_field(_STATE)),
        ("vectors", array_field("f8", 3)),  # states by (DUAL, GAP, ...) by members
        ("basis", array_field("i8", 2)),  # states by places, from 1; and a spare list
        ("places", array_field("i8", 2)),  # states by members: where in the basis each last was
        ("spare_list", "i8"),
        ("inverse", array_field("f8", 2)),  # from a state's first_inverse; place 0 is the bias
        ("scratch", array_field("f8", 2)),
        ("leaving", array_field("i8")),
        # The folds.
        ("apart", "i8"),  # whether each has its own kernel, and its own version of every pair
        ("fold", "i8"),
        ("y", array_field("i8")),
        ("pair_of", array_field("i8", 2)),
        ("tested", array_field("i8")),
        ("test_starts", array_field("i8")),
        ("costs", array_field("i8")),
        ("removed", array_field("i8")),  # the samples that each does not train on
        ("removed_starts", array_field("i8")),
        ("alone", array_field("i8")),  # whether it tests one sample, and trains on all the others
        ("present", array_field("i8", 2)),  # folds by classes: whether it trains on the class
        ("class_counts", array_field("i8")),
        ("order", array_field("i8")),  # those that lately had an error come first
        ("rivals", array_field("i8")),  # the present classes, the likeliest for a sample first
        ("leads", array_field("f8")),
        ("margins", array_field("f8", 2)),  # tested samples by pairs
    ]
)


def class_costs(y: Ints, C: float, class_weight: Any) -> Floats:
    """The bound on the duals of each class."""
    sizes = np.bincount(y)
    if class_weight == "balanced":
        return C * len(y) / (len(sizes) * sizes)
    return C * np.array([(class_weight or {}).get(code, 1.0) for code in range(len(sizes))], float)


def make_workspace(sizes: Ints, bounds: Floats, versions: int = 1, **contents: Any) -> Block:
    """Lay out the memory for classes of these sizes. Pairs are in libsvm's order."""
    first, second = np.triu_indices(len(sizes), 1)
    starts, n, counts = np.cumsum(sizes) - sizes, sizes.sum(), sizes[first] + sizes[second]
    widest, n_rows = counts.max(), counts.sum()
    states = np.zeros((versions, len(counts)), _STATE)
    states["first"], states["second"] = first, second
    states["first_start"], states["second_start"] = starts[first], starts[second]
    states["split"], states["members"] = sizes[first], counts
    states["first_row"] = np.cumsum(counts) - counts
    # Only version 0 needs its inverse once it is solved, so the others share one.
    states["first_inverse"][0] = np.cumsum(counts + 2) - (counts + 2) + widest + 2
    block = make_block(
        _WORKSPACE,
        n_samples=n,
        laxity=1.0,
        eased=-1,
        n_classes=len(sizes),
        n_pairs=len(counts),
        gram=(n, n + LANES),
        distances=(n, n + LANES),
        distance_stamps=(n,),
        gram_stamps=(n,),
        rows=(n_rows + 1, widest + LANES),
        row_stamps=(n_rows + 1,),
        spare_row=n_rows,
        places=(states.size, widest),
        spare_list=states.size,
        states=states.ravel(),
        vectors=(states.size, LABEL + 1, widest),
        basis=(states.size + 1, widest + 2),
        inverse=((counts + 2).sum() + widest + 2, widest + 2),
        scratch=(LAST + 1, widest + 2),
        leaving=(widest,),
        **contents,
    )
    vectors = array_in(block, "vectors").reshape(*states.shape, LABEL + 1, -1)
    place = np.arange(vectors.shape[-1])
    in_first = place < sizes[first, None]
    in_second = ~in_first & (place < counts[:, None])
    vectors[:, :, UPPER] = in_first * bounds[first, None]
    vectors[:, :, LOWER] = in_second * -bounds[second, None]
    vectors[:, :, LABEL] = 1.0 * in_first - in_second
    return block


def members(block: Block) -> tuple[Ints, Ints, Ints]:
    """Return the pair, the place and the sample of every member of every pair."""
    pairs = array_in(block, "states")[: block[0]["n_pairs"]]
    pair, place = np.nonzero(np.arange(pairs["members"].max()) < pairs["members"][:, None])
    first, second, split = (pairs[name][pair] for name in ("first_start", "second_start", "split"))
    return pair, place, place + np.where(place < split, first, second - split)
