import numpy as np
import pytest

from genehive.components import KINDS, PrefilterSpec, ReaderSpec, SearchSpec, ViewSpec
from genehive.contracts import Selection
from genehive.registry import registry
from genehive.testing import check_component

BUILT_IN = [component for kind in KINDS for component in registry().components(kind)]


@pytest.mark.filterwarnings("ignore:Its code was not run")
@pytest.mark.parametrize("component", BUILT_IN, ids=lambda each: f"{each.kind}-{each.name}")
def test_built_in_components_keep_their_contracts(component):
    check_component(component)


def test_a_prefilter_that_repeats_a_column_is_caught():
    with pytest.raises(AssertionError, match="distinct columns"):
        check_component(PrefilterSpec("twice", "Repeats", lambda training: [1, 1]))


def test_an_unseeded_search_is_caught():
    def unseeded(task):
        return Selection(np.random.default_rng().permutation(task.n_genes)[: task.cap])

    with pytest.raises(AssertionError, match="same seed"):
        check_component(SearchSpec("unseeded", "Guesses", unseeded, fitness=None))


def broken(*_, **__):
    return 1 / 0


@pytest.mark.parametrize(
    "component",
    [
        ReaderSpec("broken", "Fails", broken),
        ViewSpec("broken", "Fails", broken),
        SearchSpec("broken", "Fails", broken, fitness=None, resources=lambda *_: {}),
        SearchSpec("broken", "Fails", print, fitness=None, resources=broken),
    ],
)
def test_code_that_cannot_run_is_caught(component):
    with pytest.raises(ZeroDivisionError):
        check_component(component)
