import time

from genehive.cli import progress


def test_a_log_is_silent_while_reading_and_never_for_long_after(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0.01)
    with progress.status_line() as status:
        status("Reading the data")
        time.sleep(0.05)
        assert not capsys.readouterr().err
        status("Validating: 0 of 10")
        status("Validating: 1 of 10")
        written = ""
        while written.count("1 of 10") < 2:
            time.sleep(0.01)
            written += capsys.readouterr().err
    assert written.splitlines()[0].endswith(" s] Validating: 0 of 10")
