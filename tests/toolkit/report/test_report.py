import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from html import escape, unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import genehive
from genehive.dataset import Dataset
from genehive.report.figures import save_figures
from genehive.report.stored import load_charts
from genehive.workflows.external import report_cohort
from genehive.workflows.result import Result

MARKUP = '<img src="x" onerror="alert(1)">'
ODD_NAMES = [MARKUP, r"$\frac{$ {{ 7*7 }}", "_基因\x1b&amp;", "long " * 40 + "name"]


def run(data, folder, **options):
    options = {"method": "f-test", "max_genes": 4, "folds": 3, "jobs": 1, **options}
    return genehive.select(data, out=folder / "run", track=False, **options)


def page(result):
    return (result.folder / "report.html").read_text(encoding="utf-8")


def figures(result):
    return {path.stem for path in (result.folder / "figures").glob("*.svg")}


@pytest.fixture(scope="module")
def full(planted, tmp_path_factory):
    """A result with every optional part, and markup in every name that a user can give."""
    data = planted(samples=36, classes=3, signal=4, shift=1.5)
    X = data.X.rename(columns=dict(zip(data.X.columns, ODD_NAMES, strict=False)))
    X = X.set_axis([f"{MARKUP}{row}" for row in range(36)])
    X["<b>twin"] = X[MARKUP] + np.random.default_rng(0).normal(0, 0.1, 36)
    X.iloc[5, 1] = np.nan
    y = data.y.set_axis(X.index).map(dict(zip(data.classes, ODD_NAMES, strict=False)))
    batches = pd.Series([MARKUP, "other"] * 18, X.index)
    odd = Dataset(X, y, batches=batches, symbols=pd.Series({MARKUP: "<b>TP53"}), name=MARKUP)
    options = {"search": "forward", "classifier": "lda", "max_genes": 6, "permutations": 2}
    return run(odd, tmp_path_factory.mktemp("full"), include=ODD_NAMES[:2], **options)


def test_a_full_result_shows_every_part_with_the_verdict_first(full):
    assert figures(full) >= {
        *("scores", "roc", "confusion", "reliability", "permutation", "size-curve"),
        *("heat-map", "expression"),
    }
    html = page(full)
    assert html.index(escape(full.verdict[0])) < html.index("<h2")
    assert f"{full.held_out['balanced_accuracy']:.1%}" in html
    assert f"{full.held_out['brier']:.3f}" in html
    assert "Batch left out" in html
    assert html.count("<figure") == len(figures(full))
    assert all(f'id="{target}"' in html for target in re.findall(r'href="#(\w+)"', html))


def test_names_stay_text_in_the_page_the_notebook_and_the_figures(full):
    for html in (page(full), full._repr_html_(), Result.open(full.folder)._repr_html_()):
        assert '<img src="x"' not in html
        assert "<b>TP53" not in html
        assert "\x1b" not in html
        assert "&lt;b&gt;TP53" in html
        assert ODD_NAMES[1] in html
    assert "&lt;b&gt;twin" in page(full)
    for name in figures(full):
        svg = ElementTree.parse(full.folder / "figures" / f"{name}.svg")
        assert {each.tag.split("}")[1] for each in svg.iter()} <= {
            "svg",
            "rect",
            "path",
            "g",
            "text",
        }
        if name == "heat-map":
            assert ODD_NAMES[1] in [text.strip() for text in svg.getroot().itertext()]


@pytest.mark.parametrize("width", [390, 1280])
def test_it_opens_in_chromium_whole_and_legible_with_no_error_or_request(full, width):
    browsers = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    address, seen = (full.folder / "report.html").as_uri(), []
    with browsers.sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium,
            chromium_sandbox=os.geteuid() != 0,
            args=["--disable-background-networking", "--disable-component-update"],
        )
        tab = browser.new_page(offline=True, viewport={"width": width, "height": 800})
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, seen.append)
        tab.on("request", lambda sent: sent.url.startswith("data:") or seen.append(sent.url))
        tab.goto(address)
        zooms = tab.evaluate("[...document.images].map(each => each.width / each.naturalWidth)")
        assert MARKUP in tab.inner_text("h1")
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        if width == 390:
            assert not tab.evaluate(
                "[...document.querySelectorAll('.scroll')].some(e => e.scrollWidth > e.clientWidth)"
            )
    assert seen == [address]
    assert zooms == pytest.approx([1] * len(figures(full)), abs=0.05)


def test_an_opened_result_gives_every_figure_to_matplotlib(full, tmp_path):
    drawn = Result.open(full.folder).figures
    assert set(drawn) == figures(full)
    axes = drawn["scores"].axes[0]
    assert axes.get_xlabel() == "Balanced accuracy"
    [bar] = axes.collections[0].get_paths()
    assert bar.vertices[:, 0].max() == pytest.approx(full.held_out["balanced_accuracy"])
    save_figures(load_charts(full.folder), tmp_path, ["pdf"])
    assert [path.read_bytes()[:4] for path in tmp_path.iterdir()] == [b"%PDF"] * len(drawn)


def test_a_run_does_without_matplotlib(tmp_path):
    program = (
        "import genehive, sys; genehive.select('example:srbct', out=sys.argv[1], track=False, "
        "jobs=1, max_genes=3, repeats=1); sys.exit('matplotlib' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path / "run"], check=True)


def test_the_look_follows_the_result(planted, tmp_path):
    clear = page(run(planted(shift=4), tmp_path / "clear"))
    assert 'class="verdict good"' in clear
    assert "Do not report" not in clear
    data = planted(samples=120, classes=4, signal=2, shift=5)
    assert 'class="verdict weak"' in page(run(data, tmp_path / "weak"))
    data = planted(samples=60, shift=4)
    plates = data.y.map({"c0": "first", "c1": "second"}).to_frame("plate")
    confounded = page(run(replace(data, annotations=plates), tmp_path / "plates"))
    assert 'class="verdict bad"' in confounded
    assert "could not be separated from the column plate" in confounded
    assert "For new samples, run" not in confounded


def test_a_large_cohort_makes_a_small_page(planted, tmp_path):
    data = planted(samples=6000, genes=50, signal=0)
    result = run(data, tmp_path, classifier="shrunken-lda", max_genes=40, repeats=1)
    assert (result.folder / "report.html").stat().st_size < 2_000_000


def test_noise_is_flagged_and_a_front_is_drawn(planted, tmp_path):
    options = {"method": "amosa", "classifier": "naive-bayes", "max_evaluations": 200}
    result = run(planted(shift=0), tmp_path, **options)
    assert 'class="verdict bad"' in page(result)
    assert "front" in figures(result)
    assert "cut short" in page(result)
    assert "[1]" in page(result)
    assert "<li>Bandyopadhyay" in page(result)


def test_without_validation_no_performance_is_claimed(planted, tmp_path):
    result = run(planted(), tmp_path, search="ga", max_evaluations=300, validate=False)
    assert figures(result) - {"convergence"} == {"heat-map", "expression"}
    assert "was not estimated" in page(result)
    assert "optimistic" in page(result)
    assert "not validated" in result._repr_html_()


def test_leave_one_out_with_a_constant_gene_pools_its_roc(planted, tmp_path):
    data = planted(samples=10, genes=2, signal=1)
    data.X["g1"] = 0.1
    result = run(data, tmp_path, folds="loo", include="g1", max_genes=1)
    assert "pooled over the folds" in page(result)
    assert "no difference" in page(result)
    assert "given in advance" in page(result)


def test_a_huge_panel_of_many_classes_is_cut_to_what_can_be_read(planted, tmp_path):
    data = planted(samples=56, genes=120, classes=14, signal=14)
    result = run(data, tmp_path, prefilter="none", search="none", max_genes=None, repeats=1)
    assert "the first 50 of 120 genes" in page(result)


def test_a_component_brings_its_own_section(planted, tmp_path):
    data = planted(samples=20, genes=9, signal=6)
    options = {"search.views": ["correlation"], "search.runs": 3, "search.objectives": ["snr"]}
    options |= {"search.moves": 10, "search.cooling": 0.5}
    for name, given in (("labelled", data), ("unlabelled", replace(data, y=None))):
        result = run(
            given,
            tmp_path / name,
            method="umvmo",
            options=options,
            validate=False,
        )
        assert {"cluster-front", "markers", "heat-map"} <= figures(result)
        assert 'id="clusters"' in page(result)
        assert ("in sample cluster" in page(result)) == (name == "unlabelled")


def methods(result):
    return unescape(re.search(r'class="methods">(.*?)</ol>', page(result), re.S)[1])


def test_the_methods_claim_only_what_was_done(planted, tmp_path):
    wide = planted(genes=500)
    wide = replace(wide, X=np.exp(5 + wide.X))
    normalised = run(wide, tmp_path / "wide", method="hive-profile", validate=False)
    assert re.search(r"asinh.*? \[1\]\. .*?distribution \[2\]\.", methods(normalised))
    assert re.search("<li>Huber.*<li>Bolstad", methods(normalised), re.S)
    assert "The model reads 500 genes" in page(normalised)
    assert "a variant" not in methods(normalised)
    # Few genes on a log scale get neither step, and the search replaces the default temperature.
    plain = run(
        planted(), tmp_path / "narrow", method="hive-profile", validate=False, panel_only=True
    )
    assert not re.search("Huber|Bolstad|quantile|asinh|temperature", methods(plain))
    assert "The model reads" not in page(plain)


def test_the_methods_say_which_samples_and_classes_were_asked_for(planted, tmp_path):
    X = planted(60).X
    sheet = pd.DataFrame(
        {"stage": ["I", "II", "III"] * 20, "sex": ["f"] * 45 + ["m"] * 15}, X.index
    )
    data = genehive.read(X, labels=sheet, label_column="stage", where="sex=f", merge="early=I,II")
    text = methods(run(data, tmp_path, validate=False))
    assert "Only samples with sex=f were included. " in text
    assert "formed from stage as early=I,II." in text


def test_the_methods_name_the_panel_and_paste_no_help(planted, tmp_path):
    data = planted(shift=3)
    symbols = pd.Series([f"S{at // 2}" for at in range(data.X.shape[1])], data.X.columns)
    result = run(
        replace(data, symbols=symbols, positive_class="c1"),
        tmp_path,
        method="hive",
        sensitivity=0.9,
    )
    text = methods(result)
    assert all(f"{symbols[gene]} ({gene})" in text for gene in result.panel)
    assert f"{len(symbols)} probes" in text
    assert "a sensitivity of 90%" in text
    assert f"specificity was {result.held_out['specificity']:.1%}" in text
    assert not any(stage.spec.summary in text for stage in genehive.compose("hive").stages())


def test_a_changed_method_is_not_passed_off_as_the_papers(planted, tmp_path):
    result = run(planted(), tmp_path, method="mabc", search="top", validate=False)
    assert "a variant of the method mabc [1]" in methods(result)
    assert "C = 2000" in methods(result)


def test_a_long_list_of_wrong_calls_is_folded_but_whole(planted, tmp_path):
    result = run(planted(samples=60, signal=0), tmp_path, repeats=1)
    wrong = result.predictions.query("call != `class`")["sample"]
    first, rest = page(result).split(f"<summary>{len(wrong) - 10} more samples</summary>")
    shown, folded = (re.findall(r'scope="row">(s\d+)<', part) for part in (first, rest))
    assert len(shown) == 10
    assert sorted(shown + folded) == sorted(wrong)


def test_a_comparison_shows_its_panels_by_symbol_and_explains_its_columns(planted, tmp_path):
    sets = [replace(planted(seed=at), name=name) for at, name in enumerate(("first", MARKUP))]
    sets[0] = replace(sets[0], symbols=pd.Series({"g0": "TP53", "g1": "TP53"}))
    options = {"max_genes": 4, "folds": 3, "repeats": 1, "jobs": 1, "track": False}
    result = genehive.compare(sets, ["hive", "f-test"], out=tmp_path, **options)
    html = page(result)
    assert html.index(escape(result.verdict[0])) < html.index("<h2")
    assert "TP53 (g" in html
    assert "<b>Stability</b> is" in html
    assert MARKUP not in html
    assert "+0.0% to +0.0%" not in html
    assert figures(result) == {"scores", "ranks"}


def test_a_tuning_explains_each_option(planted, tmp_path):
    options = {"max_genes": 3, "folds": 3, "jobs": 1, "track": False}
    result = genehive.tune(planted(shift=3), "hive", trials=3, out=tmp_path, **options)
    html = unescape(page(result))
    helps = {
        each.name: each.help for stage in result.method.stages() for each in stage.spec.all_options
    }
    assert all(helps[name.rpartition(".")[2]] in html for name in [*result.space, *result.idle])
    assert "--method method.json" in html
    assert "+0.0% to +0.0%" not in html


@pytest.mark.parametrize(
    ("cohort", "look"),
    [
        ("new", "good"),
        ("swapped", "bad"),
        ("training", "bad"),
        ("unlabelled", "plain"),
        ("one", "plain"),
    ],
)
def test_a_validation_cohort_is_set_beside_the_training_estimate(planted, tmp_path, cohort, look):
    data = planted(samples=80, shift=4)
    first = np.arange(80) < 40
    trained, new = run(data.take_samples(first), tmp_path), data.take_samples(~first)
    given = {
        "new": new,
        "swapped": replace(new, y=new.y.map({"c0": "c1", "c1": "c0"})),
        "training": data,
        "unlabelled": replace(new, y=None),
        "one": new.take_samples((new.y == "c1").to_numpy()),
    }[cohort]
    calls, notes = trained.model.call_cohort(given)
    out = tmp_path / "test"
    html = page(
        report_cohort(trained.folder, trained.model, given, calls, notes, out=out, track=False)
    )
    assert f'class="verdict {look}"' in html
    assert (f"{trained.held_out['sensitivity']:.1%}" in html) == (cohort != "unlabelled")
