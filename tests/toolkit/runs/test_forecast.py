from types import SimpleNamespace

import pytest

import genehive
from genehive import compose
from genehive.runs import forecast


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, perf_counter=lambda: clock.now)
    monkeypatch.setattr(forecast, "time", clock)
    return clock


@pytest.mark.parametrize(
    ("method", "limits", "said"),
    [("mabc", {}, 1), ("mabc", {"time_limit": 10}, 0), ("hive", {}, 0)],
)
def test_a_slow_search_is_announced_once_with_an_estimate(clock, caplog, method, limits, said):
    report = forecast.Forecast(fits=9).watching(compose(method, **limits))
    for clock.now, candidates in ((20, 1), (24, 41), (28, 81)):
        report(candidates)
    assert len(caplog.messages) == said
    assert all("10.0 hours" in text and "fitness.cv=5" in text for text in caplog.messages)


@pytest.mark.parametrize(
    ("seconds", "said"), [((20, 3), ["50 minutes"]), ((20, 0.1), []), ((72,), ["20.0 hours"])]
)
def test_many_fits_are_announced_but_compiling_raises_no_alarm(caplog, seconds, said):
    watch = forecast.Forecast(fits=1001)
    for each in seconds:
        watch.fitted(each)
    assert all(span in text for span, text in zip(said, caplog.messages, strict=True))


@pytest.mark.parametrize(
    ("command", "options", "fits"),
    [("select", {}, 3), ("compare", {"methods": ["hive"]}, 3), ("tune", {"trials": 2}, 12)],
)
def test_every_long_command_is_watched(monkeypatch, caplog, command, options, fits):
    monkeypatch.setattr(forecast, "_WORTH_SAYING_SECONDS", 0)
    monkeypatch.setattr(forecast, "_MEASURING_SECONDS", 1e-9)
    getattr(genehive, command)("example:srbct", folds=2, repeats=1, jobs=1, track=False, **options)
    assert sum(f"{fits} fits will take" in text for text in caplog.messages) == 1


def test_shuffles_are_counted(monkeypatch, caplog):
    monkeypatch.setattr(forecast, "_WORTH_SAYING_SECONDS", 0)
    monkeypatch.setattr(forecast, "_MEASURING_SECONDS", 1e-9)
    genehive.select("example:srbct", folds=2, repeats=1, permutations=3, jobs=1, track=False)
    assert "9 fits will take" in caplog.text
