from types import SimpleNamespace

import pytest

from genehive import compose, forecast


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, perf_counter=lambda: clock.now)
    monkeypatch.setattr(forecast, "time", clock)
    return clock


@pytest.mark.parametrize(("limits", "said"), [({}, 1), ({"time_limit": 10}, 0)])
def test_a_slow_search_is_announced_once_with_an_estimate(clock, caplog, limits, said):
    watch = forecast.Forecast(compose("mabc", **limits), fits=9)
    for clock.now, candidates in ((20, 1), (24, 41), (28, 81)):
        watch.searching(candidates)
    assert len(caplog.messages) == said
    assert all("10.0 hours" in text and "fitness.cv=5" in text for text in caplog.messages)


def test_many_folds_are_announced_after_the_first_fit(clock, caplog):
    watch = forecast.Forecast(compose(), fits=1001)
    clock.now = 3.0
    watch.fitted()
    assert "about 50 minutes" in caplog.text
