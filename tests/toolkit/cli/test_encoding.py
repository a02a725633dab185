import os
import subprocess
import sys


def test_names_survive_a_redirect_under_a_windows_code_page(planted):
    data, name = planted(), "ER\N{GREEK SMALL LETTER ALPHA}+"
    data.X.assign(**{"class": data.y.replace("c0", name)}).to_csv("data.csv")

    def run(line):
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
        command = [sys.executable, "-m", "genehive", *line.split()]
        return subprocess.run(command, env=environment, capture_output=True, check=True).stdout

    os.mkdir("empty")
    assert name in run("select data.csv --no-track --no-validate --out empty").decode()
    assert f",{name}," in run("predict empty data.csv").decode()
