"""Two made-up organisms: one small enough to work out by hand, and one with gene modules."""

import itertools

import numpy as np
import pandas as pd
import pytest

from genehive.dataset import Dataset
from genehive_plugins.multiview.knowledge.build import build


def _obo(terms):
    stanzas = (
        f"[Term]\nid: GO:{term}\nname: term {term}\nnamespace: {space}\n"
        + "".join(f"{line}\n" for line in lines)
        for term, (space, *lines) in terms.items()
    )
    return "format-version: 1.2\n\n" + "\n".join(stanzas)


def _gaf(rows):
    return "!gaf-version: 2.2\n" + "".join(
        f"UniProtKB\tP{gene}\t{gene}\t{qualifier}\tGO:{term}\tref\t{evidence}\t\tP\t5' \"name\n"
        for gene, term, qualifier, evidence in rows
    )


def _write(folder, texts):
    for name, text in texts.items():
        (folder / name).write_text(text)
    return {name: folder / name for name in texts}


@pytest.fixture
def tiny(tmp_path):
    """The files of four genes. In process: R > A > C > E, A > D, and R > B, which D is part of."""
    terms = {
        "R": ("process",),
        "A": ("process", "is_a: GO:R"),
        "B": ("process", "is_a: GO:R", "relationship: regulates GO:A"),
        "C": ("process", "is_a: GO:A ! a comment", "alt_id: GO:oldC"),
        "D": ("process", "is_a: GO:A", "relationship: part_of GO:B"),
        "E": ("process", "is_a: GO:C"),
        "M": ("function",),
        "N": ("function", "is_a: GO:M", "relationship: part_of GO:A"),
        "O": ("function", "is_a: GO:M"),
        "gone": ("process", "is_obsolete: true"),
        "oldO": ("function", "is_obsolete: true", "replaced_by: GO:O"),
    }
    said = ["g1 E", "g1 E", "g1 N", "g2 D", "g2 N", "g3 oldC", "g3 gone", "g4 B", "g4 oldO"]
    rows = [(*pair.split(), "enables", "IDA") for pair in said]
    rows += [("g4", "E", "NOT|involved_in", "IDA"), ("g5", "R", "involved_in", "ND")]
    links = [(1, 2, 900), (1, 3, 400), (1, 9, 700), (2, 3, 600), (2, 9, 200), (2, 8, 150)]
    hits = [(1, 1, 5000), (2, 2, 4000), (3, 3, 900), (1, 2, 1100), (2, 1, 900), (2, 1, 30)]
    hits += [(1, 3, 100), (2, 3, 10), (3, 2, 10)]
    texts = {
        "go": _obo(terms),
        "gaf": _gaf(rows),
        "interactions": "protein1 protein2 combined_score\n"
        + "".join(f"9.E{a} 9.E{b} {w}\n9.E{b} 9.E{a} {w}\n" for a, b, w in links),
        "protein_info": "#string_protein_id\tpreferred_name\tprotein_size\n"
        + "".join(f"9.E{gene}\tg{gene}\t100\n" for gene in range(1, 10)),
        "fasta": "".join(f">sp|Pg{g}|G{g}_TOY Toy GN=g{g} PE=1\nMKWVLE\n" for g in range(1, 5)),
        "hits": "".join(
            f"sp|Pg{a}|G{a}_TOY\tsp|Pg{b}|G{b}_TOY" + "\t1" * 9 + f"\t{bits}\n"
            for a, b, bits in hits
        ),
    }
    return _write(tmp_path, texts)


@pytest.fixture(scope="session")
def modules(tmp_path_factory):
    """A cohort and its knowledge: gene i is in module i % 5, and module 0 carries the class.

    Probe pI measures gene gI; p100 to p109 measure g0 to g9 again, and p110 on are unknown.
    """
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("modules")
    terms = {"R": ("process",)} | {f"M{m}": ("process", "is_a: GO:R") for m in range(5)}
    terms |= {f"L{leaf}": ("process", f"is_a: GO:M{leaf % 5}") for leaf in range(20)}
    pairs = itertools.combinations(range(100), 2)
    texts = {
        "go": _obo(terms),
        "gaf": _gaf((f"g{gene}", f"L{gene % 20}", "", "IDA") for gene in range(100)),
        "interactions": "".join(
            f"g{a}\tg{b}\t{rng.random():.2f}\n"
            for a, b in pairs
            if (a - b) % 5 == 0 and rng.random() < 0.5
        ),
        "probes": "".join(f"p{probe}\tg{probe % 100}\n" for probe in range(110)),
    }
    build(_write(folder, texts), folder / "knowledge")
    codes = np.arange(40) % 2
    factors = rng.normal(size=(40, 5))
    factors[:, 0] = 5 * codes + 0.3 * factors[:, 0]
    values = factors[:, np.arange(120) % 5] + 0.4 * rng.normal(size=(40, 120))
    index = pd.Index([f"s{row}" for row in range(40)], name="sample")
    X = pd.DataFrame(values, index, [f"p{probe}" for probe in range(120)])
    return Dataset(X, pd.Series([f"c{code}" for code in codes], index)), folder / "knowledge"
