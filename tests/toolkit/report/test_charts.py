import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from genehive.report.charts import Axis, Chart, Dots, Line, Plot
from genehive.report.figures import to_figure
from genehive.report.scales import scale_of, shortened
from genehive.report.svg import PHONE, to_svg


def test_long_names_keep_the_part_that_differs():
    names = [
        f"invasive ductal carcinoma, {grade} grade, of the breast" for grade in ("low", "high")
    ]
    low, high = shortened(names, 18)
    assert "low" in low
    assert "high" in high
    assert max(len(low), len(high)) <= 18


@given(st.lists(st.text("ab ", max_size=40), unique=True), st.integers(8, 20))
def test_different_names_never_share_a_label(names, most):
    assert len(set(shortened(names, most))) == len(names)


@given(st.floats(-1e6, 1e6), st.floats(0, 1e6), st.integers(40, 900))
def test_an_axis_spans_its_marks_with_ticks_that_read_as_their_values(low, reach, pixels):
    scale = scale_of(Plot([Dots([low, low + reach], 0)]), "x", pixels, 20)
    assert scale.start <= low <= low + reach <= scale.end
    assert 2 <= len(set(scale.labels)) == len(scale.ticks) <= 16
    values = [float(label.replace(",", "")) for label in scale.labels]
    assert values == pytest.approx(scale.ticks, abs=1e-3 * (scale.end - scale.start))


@pytest.mark.parametrize("width", [None, PHONE])
def test_a_dot_lies_at_the_ticks_of_its_values(width):
    axis = Axis(limits=(0, 10))
    svg = to_svg(Chart([Plot([Dots([10], [0])], axis, axis)]), width)
    x, y = map(float, re.search(r'"M([\d.]+) ([\d.]+)h\.01"', svg).groups())
    texts = {(each.text, each.get("text-anchor")): each for each in ElementTree.fromstring(svg)}
    assert float(texts["10", "middle"].get("x")) == x
    assert float(texts["0", "end"].get("y")) == pytest.approx(y, abs=5)


def test_a_gap_breaks_a_line_in_both_drawings():
    chart = Chart([Plot([Line([0, 1, np.nan, 2, 3], [0, 1, 1, 2, 3], colour="#123456")])])
    [course] = re.findall(r'd="([^"]*)" fill="none" stroke="#123456"', to_svg(chart))
    assert re.findall("[ML]", course) == list("MLML")
    assert np.isnan(to_figure(chart).axes[0].lines[0].get_xdata()[2])
