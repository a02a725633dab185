import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

import genehive
from genehive import InputError
from genehive.components import ScoreSpec
from genehive.options import Option
from genehive.registry import Registry


def plugin_offering(*components):
    return SimpleNamespace(genehive_components=genehive.hookimpl(lambda: components))


def test_an_unknown_name_lists_the_near_matches():
    with pytest.raises(InputError, match=r"Unknown prefilter 'Kruskall'\. Did you mean kruskal"):
        genehive.compose(prefilter="Kruskall")


def test_a_clash_within_a_kind_names_both_plugins():
    registry = Registry()
    registry.add_plugin(plugin_offering(ScoreSpec("same", "One", print)), "first")
    registry.add_plugin(plugin_offering(ScoreSpec("same", "Two", print)), "second")
    with pytest.raises(InputError, match="both first and second"):
        registry.get("prefilter", "same")


@pytest.mark.parametrize(
    "source",
    [
        "raise RuntimeError('no luck')",
        "import genehive\n@genehive.hookimpl\ndef genehive_componnets(): return []",
        "import genehive\n@genehive.hookimpl\ndef genehive_components(): return [3]",
    ],
)
def test_a_broken_plugin_is_reported_and_the_rest_work(tmp_path, source):
    (tmp_path / "faulty.py").write_text(source)
    record = tmp_path / "faulty-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: faulty\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[genehive]\nbuiltin = faulty\n")
    listed = subprocess.run(
        [sys.executable, "-m", "genehive", "plugins"],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "(faulty) failed to load" in listed.stderr
    assert "mabc" in listed.stdout


@pytest.mark.parametrize(
    ("option", "given", "expected"),
    [
        (Option("n", int, 1, ""), " 1e3 ", 1000),
        (Option("n", int, 1, "", choices=("loo",)), "LOO", "loo"),
        (Option("x", float, None, ""), "None", None),
        (Option("b", bool, False, ""), "Yes", True),
        (Option("names", tuple, (), ""), "a, b,", ("a", "b")),
    ],
)
def test_typed_text_is_parsed(option, given, expected):
    assert option.check(given) == expected


@pytest.mark.parametrize("given", [0, 11, 2.5, "many", "nan", "inf", True, None, [3]])
def test_a_bad_value_gets_the_rule(given):
    with pytest.raises(InputError, match="n must be a whole number, at least 1 and at most 10"):
        Option("n", int, 1, "", low=1, high=10).check(given)
