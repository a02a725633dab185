"""Runs the manual: every `sh`, `python` and `toml` block of a page, in order, in one folder."""

import gzip
import re
import runpy
import shlex
import shutil
from importlib.resources import files
from pathlib import Path

import pandas as pd
import pytest

import genehive
from genehive.cli import main
from genehive.workflows.study import run_study

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(sh|python|toml)\n(.*?)^```$", re.M | re.S)
# These serve until stopped, need the internet, or are hours-long studies with their own tests.
NOT_RUN = re.compile(r"genehive (ui|knowledge)|--knowledge|--data-folder")
# Long searches are cut short, and tracking has its own tests.
HURRY = "--max-evaluations 100 --folds 2 --repeats 1 --jobs 1 --no-track".split()
# The tutorial's files, and where the shared data have them.
DOWNLOADS = {
    "miRNA_HiSeq_gene.gz": "formats/xena/miRNA_HiSeq_gene.gz",
    "KIRC_clinicalMatrix": "formats/xena/KIRC_clinicalMatrix.gz",
    "expo.csv": "cohorts/breast/expo.csv.gz",
    "expo_sheet.csv": "cohorts/breast/expo.sheet.csv",
    "unc.csv": "cohorts/breast/unc_gse1992.csv.gz",
    "unc_sheet.csv": "cohorts/breast/unc_gse1992.sheet.csv",
}


def name(page):
    return str(page.relative_to(ROOT))


def write_the_files_that_pages_mention():
    example = pd.read_csv(files("genehive") / "data" / "khan_srbct.csv.gz", index_col=0)
    cohort = example.iloc[:, :301].set_axis(["class", *(f"{n}_at" for n in range(300))], axis=1)
    symbols = ["ESR1", "PGR", "ERBB2", *(f"GENE{n}" for n in range(297))]
    other = [f"{n}_s_at" for n in range(1000, 1300)]
    cohort[::2].to_csv("train.csv")
    cohort[1::2].to_csv("new.csv")
    cohort[::2].to_csv("hu6800.csv")
    cohort[1::2].set_axis(["class", *other], axis=1).to_csv("u95.csv")
    cohort.set_axis(["class", *symbols], axis=1).to_csv("cohort.csv")
    for chip, probes in (("Hu6800.chip", cohort.columns[1:]), ("HG_U95Av2.chip", other)):
        table = pd.DataFrame({"Probe Set ID": probes, "Gene Symbol": symbols, "Gene Title": "-"})
        table.to_csv(chip, sep="\t", index=False)
    sheet = pd.DataFrame(
        {
            "stage": cohort["class"].map({"EWS": "I", "BL": "II", "RMS": "III", "NB": "IV"}),
            "sample_type": "Primary Tumor",
            "age": [40 + 7 * n % 31 for n in range(83)],
            "sex": ["F", "M"] * 41 + ["F"],
            "months": [1 + 11 * n % 59 for n in range(83)],
            "status": ["Dead", "Alive"] * 41 + ["Dead"],
        }
    )
    sheet.to_csv("clinical.tsv", sep="\t")
    cohort.iloc[:, 1:].to_csv("kidney.tsv", sep="\t")
    for start, letter in enumerate("abc"):
        cohort.iloc[start::3, 1:].to_csv(f"{letter}.csv")
        cohort["class"][start::3].to_csv(f"{letter}_sheet.csv")


def fetch_the_tutorials_files(shared_data):
    for file, source in DOWNLOADS.items():
        content = (shared_data / source).read_bytes()
        packed = source.endswith(".gz") and not file.endswith(".gz")
        Path(file).write_bytes(gzip.decompress(content) if packed else content)
    Path("mgi.txt").write_text("BUB1B\nCENPA\nNEK2\nRACGAP1\nRRM2\n")


def run_command(line):
    arguments = shlex.split(line, comments=True)[1:]
    if "--out" in arguments and Path(out := arguments[arguments.index("--out") + 1]).is_dir():
        shutil.rmtree(out)
    if arguments[0] in ("select", "tune", "compare"):
        arguments += HURRY
    elif "--report" in arguments:
        arguments.append("--no-track")
    with pytest.raises(SystemExit) as ended:
        main(arguments)
    assert ended.value.code == 0, line


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=name)
def test_commands_and_snippets_run(page, request, capsys):
    text, names = page.read_text("utf-8"), {}
    write_the_files_that_pages_mention()
    if page.name == "tutorial.md":
        fetch_the_tutorials_files(request.getfixturevalue("shared_data"))
    if page.name == "report.md":  # It goes on from the page on results.
        names["result"] = genehive.select("train.csv", max_genes=4, repeats=1, track=False)
    for language, code in BLOCK.findall(text):
        if language == "python":
            exec(compile(code, page, "exec"), names)
        elif language == "toml":
            Path("study.toml").write_text(code)
            run_study("study.toml", track=False)
        else:
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("genehive ") and not NOT_RUN.search(line):
                    run_command(line)
    if page.name == "tutorial.md":
        printed, shown = capsys.readouterr().out, re.findall(r"```text\n(.*?)```", text, re.S)
        assert [line for line in "".join(shown).splitlines() if line not in printed] == []
        assert "not shown to add to the covariates" in printed
        assert Path("grade/formula.txt").is_file()
        assert Path("validation/report.html").is_file()
        assert "For high: sensitivity" in printed


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_component_reference_is_current():
    reference = runpy.run_path(ROOT / "docs" / "make_reference.py")["reference"]()
    assert (ROOT / "docs" / "components.md").read_text("utf-8") == reference


def test_the_readme_shows_what_the_example_prints():
    text = (ROOT / "README.md").read_text("utf-8")
    shown = re.search(r"^Panel of 8.*?(?=```)", text, re.M | re.S)[0]
    printed = repr(genehive.select("example:srbct", max_genes=8, track=False))
    lines = re.sub(r" in [\d.]+ s|  \.\.\.", "", shown).splitlines()
    assert [line for line in lines if line not in printed] == []
