"""Reading knowledge files as they come, and the command that builds the folder."""

import gzip
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from click.testing import CliRunner

from genehive.cli import app
from genehive.errors import InputError
from genehive_plugins.multiview.distances import UNKNOWN
from genehive_plugins.multiview.knowledge import sources as reading
from genehive_plugins.multiview.knowledge.build import build
from genehive_plugins.multiview.knowledge.download import HUMAN_FILES
from genehive_plugins.multiview.knowledge.folder import Knowledge
from genehive_plugins.multiview.knowledge.interactions import read_interactions
from genehive_plugins.multiview.knowledge.ontology import read_annotation_rows, read_ontology
from genehive_plugins.multiview.knowledge.sequences import Protein, one_per_gene, read_fasta

EDGES = [("P1", "P2", 0.9), ("P1", "NA", 0.25), ("P3", "P2", 0.5)]
HITPREDICT = "{0}\t{1}\tA_HUMAN\tB_HUMAN\t1\t2\t\tE1,E2\t9606\tsmall\tintact\t0.1\t0.2\t{2}\tHigh\n"
MITAB = "{0}\t{1}" + "\t-" * 12 + "\tannotation-score:0.1|method-score:0.2|interaction-score:{2}\n"


def command(*arguments, **files):
    flags = [f"--{name.replace('_', '-')}={path}" for name, path in files.items()]
    return CliRunner().invoke(app, ["knowledge", *flags, *arguments], catch_exceptions=False)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{0}\t{1}\t{2}\n"),
        ("\ufeffsource,target,weight\r\n", "{0},{1},{2}\r\n"),
        ('"from","to","score"\n', '"{0}","{1}",{2}\n'),
        ("# made by me\n\n", "{0}  {1}  {2}\n"),
        ("a;b;score\n", "{0};{1};{2}\n"),
        ("protein1 protein2 fusion database combined_score\n", "{0} {1} 7 8 {2}\n"),
        ("HitPredict\nversion 4\n\n" + "Title\t" * 14 + "Title\n", HITPREDICT),
        ("", HITPREDICT),
        ("#ID A\tID B" + "\tOther" * 12 + "\tConfidence value(s)\n", MITAB),
    ],
)
def test_layouts_of_interactions(tmp_path, header, row):
    text = header + "".join(row.format(*edge) for edge in EDGES) + "\n"
    (tmp_path / "edges").write_bytes(text.replace(";0.", ";0,").encode())
    assert list(read_interactions(tmp_path / "edges").itertuples(index=False)) == EDGES


def test_interactions_in_a_tar_archive(tmp_path):
    (tmp_path / "edges.txt").write_text("".join(HITPREDICT.format(*edge) for edge in EDGES))
    with tarfile.open(tmp_path / "edges.txt.tgz", "w:gz") as archive:
        archive.add(tmp_path / "edges.txt", "edges.txt")
    assert list(read_interactions(tmp_path / "edges.txt.tgz").itertuples(index=False)) == EDGES


def test_edges_without_scores_weigh_the_same(tmp_path):
    (tmp_path / "edges").write_text("a\tb\nb\tc\n")
    assert read_interactions(tmp_path / "edges").score.tolist() == [1, 1]


@pytest.mark.parametrize("score", ["-0.5", "high", ""])
def test_a_faulty_score_is_refused(tmp_path, score):
    (tmp_path / "edges").write_text(f"a,b,0.5\nb,c,{score}\nc,d,1\n")
    with pytest.raises(InputError, match=f"has the score '{score}'"):
        read_interactions(tmp_path / "edges")


def test_negated_obsolete_and_empty_annotations_are_counted(tiny, tmp_path):
    knowledge = build(tiny, tmp_path / "out")
    assert knowledge.genes == ["g1", "g2", "g3", "g4"]
    terms = np.array([term.removeprefix("GO:") for term, _ in knowledge.terms])
    held = ["".join(sorted(terms[row > 0])) for row in knowledge.annotations.toarray()]
    assert held == ["ACEN", "ABDN", "AC", "BO"]
    assert [note.split()[2] for note in knowledge.notes] == ["1", "1", "1"]


def test_gene2go_with_gene_info_equals_gaf(tiny, tmp_path):
    expected = build(tiny, tmp_path / "gaf-out").matrix
    rows = [line.split("\t") for line in tiny["gaf"].read_text().splitlines()[1:]]
    tiny["gaf"].write_text(
        "#tax_id\tGeneID\tGO_ID\tEvidence\tQualifier\tGO_term\n10090\t1\tGO:O\tIDA\t-\tmouse\n"
        + "".join(f"9606\t{row[2][1]}\t{row[4]}\t{row[6]}\t{row[3]}\tname\n" for row in rows)
    )
    with pytest.raises(InputError, match=r"such as '1'.*such as 'g"):
        build(tiny, tmp_path / "out")
    tiny["gene_info"] = tmp_path / "gene_info"
    tiny["gene_info"].write_text(
        "#tax_id\tGeneID\tSymbol\tLocusTag\tSynonyms\n"
        + "".join(f"9606\t{gene}\tg{gene}\t-\told{gene}|g1|shared\n" for gene in range(1, 6))
    )
    tiny["protein_info"].write_text(tiny["protein_info"].read_text().replace("g2", "old2"))
    assert (build(tiny, tmp_path / "out").matrix == expected).all()
    with pytest.raises(InputError, match="no rows for the taxon 7"):
        build(tiny, tmp_path / "out", taxon=7)


def test_compression_and_windows_line_ends_change_nothing(tiny, tmp_path):
    expected = build(tiny, tmp_path / "plain").matrix
    for path in tiny.values():
        path.write_bytes(gzip.compress(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n")))
    assert (build(tiny, tmp_path / "packed").matrix == expected).all()


def test_mismatched_identifiers_are_shown_from_both_sides(tiny, tmp_path):
    del tiny["protein_info"]
    with pytest.raises(InputError, match=r"Only 0 .*'g1'.*'9\.E\d'.*--protein-info"):
        build(tiny, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("source", ["go", "gaf", "interactions", "protein_info", "fasta", "hits"])
@pytest.mark.parametrize(
    "content",
    [b"", b"nonsense\n", gzip.compress(b"cut short" * 99)[:-12]],
    ids=["empty", "text", "cut"],
)
def test_a_wrong_file_is_named_in_one_line(tiny, tmp_path, source, content):
    tiny[source].write_bytes(content)
    with pytest.raises(InputError, match=str(tiny[source])) as caught:
        build(tiny, tmp_path / "out")
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(("given", "message"), [([], "--download"), (["go"], "go together")])
def test_an_incomplete_request_says_what_to_add(tiny, tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        build({name: tiny[name] for name in given}, tmp_path / "out")


def test_a_gene_gets_its_longest_reviewed_sequence():
    proteins = [Protein("a", "", True, "MK"), Protein("b", "", False, "MKWV")]
    assert one_per_gene([*proteins, Protein("c", "", True, "M")], lambda _: "g") == {"g": "MK"}


def test_sequences_are_aligned_when_there_are_no_hits(tmp_path):
    residues = {"a": "WC" * 15, "b": "WC" * 15, "c": "wc" * 8 + "*", "d": "GAST" * 3}
    (tmp_path / "fasta").write_text(
        "".join(f">{name}\n{each}\n" for name, each in residues.items())
    )
    matrix = build({"fasta": tmp_path / "fasta"}, tmp_path / "out").matrix
    assert matrix[0, 1] == 0 < matrix[0, 3]


def test_the_folder_is_cached_by_content_and_keeps_other_files(tiny, tmp_path, monkeypatch):
    out = tmp_path / "out"
    first = build(tiny, out)
    (out / "notes.txt").write_text("mine")
    with monkeypatch.context() as patch:
        patch.delattr(reading, "read_ontology")
        moved = tiny | {"go": tiny["go"].rename(tmp_path / "renamed")}
        assert build(moved, out).checksum == first.checksum
    moved["interactions"].write_text(moved["interactions"].read_text().replace("900", "901"))
    second = build(moved, out)
    assert Knowledge.open(out).checksum == second.checksum != first.checksum
    assert list(out.glob("*.npy")) == [second.matrix_path]
    assert (out / "notes.txt").read_text() == "mine"

    second.matrix_path.write_bytes(b"damaged")
    with pytest.raises(InputError, match="genehive knowledge` again"):
        Knowledge.open(out)
    assert build(moved, out).matrix.shape == (4, 4)


def test_the_command_reports_coverage(tiny, tmp_path):
    (tmp_path / "probes").write_text("p1\tg1\np2\tg1\np3\tg2\np4\tg4\np5\tg7\np6\t---\n")
    printed = command(**tiny, probes="probes", out="out").stdout.splitlines()
    rows = {line[:12].strip(): line[12:].split()[::3] for line in printed[:5]}
    assert rows == {
        "offered": ["4", "5"],
        "go": ["3", "4"],
        "interactions": ["2", "3"],
        "sequences": ["2", "3"],
        "view 2": ["3", "4"],
    }
    assert Knowledge.open("out").rows(["p2", "g2", "g4__2", "p5"]).tolist() == [0, 1, 2, UNKNOWN]


@pytest.fixture
def mirror(tiny, tmp_path, monkeypatch):
    """Serve the tiny files, under the human ones' names, on loopback."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    served = tmp_path / "served"
    served.mkdir()
    for source, url in HUMAN_FILES.items():
        pack = gzip.compress if url.endswith(".gz") else bytes
        (served / url.rpartition("/")[2]).write_bytes(pack(tiny[source].read_bytes()))
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}", served
        server.shutdown()


def test_downloading_resumes_after_a_failure(tiny, tmp_path, mirror):
    url, served = mirror
    download = partial(command, "--download", mirror=url, hits=tiny["hits"], out="out")
    (served / "go-basic.obo").rename(served / "away")
    with pytest.raises(InputError, match=r"Cannot download http://127.*404.*--go"):
        download()
    (served / "away").rename(served / "go-basic.obo")
    (served / "HUMAN-uniprot.gaf.gz").unlink()
    assert download().exit_code == 0
    assert (Knowledge.open("out").matrix == build(tiny, tmp_path / "direct").matrix).all()
    assert len(list((tmp_path / "out" / "downloads").iterdir())) == len(HUMAN_FILES)


def test_files_as_their_makers_publish_them(shared_data):
    samples = shared_data / "knowledge" / "samples"
    ontology = read_ontology(samples / "go-nucleus.obo.gz")
    assert ontology.names[ontology.positions["GO:0005634"]] == "nucleus"
    assert len(read_annotation_rows(samples / "goa_uniprot.gaf.gz", 9606)) == 232
    assert len(read_annotation_rows(samples / "goa_yeast.gaf.gz", 9606)) == 587
    assert len(read_annotation_rows(samples / "gene2go.generated.gz", 9606)) == 2246
    assert read_interactions(samples / "string_links_detailed_mouse.txt.gz").score[0] == 183
    protein = read_fasta(samples / "uniprot_native_headers.fasta.gz")[0]
    assert protein[:3] == ("A0A024R161", "DNAJC25-GNG10", False)
    with pytest.raises(InputError):
        read_interactions(samples / "biogrid.tab3.txt.gz")
