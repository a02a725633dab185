"""Files as quantifiers and instruments write them."""

import gzip
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from scipy import sparse
from scipy.io import mmwrite

import genehive
from genehive.errors import InputError
from genehive.reading import Clues
from genehive.reading.inputs import are_samples, read_matrix

GENES = [f"ENSG0000000{number}.2" for number in range(1, 5)]
COUNTS = {"A1": [10, 200, 0, 44], "B2": [20, 100, 6, 8], "C3": [30, 60, 2, 90]}
CLASSES = {"A1": "x", "B2": "y", "C3": "x"}
SUMMARY = "".join(f"N_{name}\t@9\t9\t9\n" for name in ("unmapped", "multimapping", "noFeature"))

# For each program: the file's path, and what comes before, for and after each gene.
PROGRAMS = {
    "GDC": (
        "id-{s}/{s}.rna_seq.augmented_star_gene_counts.tsv",
        "# gene-model: GENCODE v36\ngene_id\tgene_name\tgene_type\tunstranded\tstranded_first\t"
        "stranded_second\ttpm_unstranded\n" + SUMMARY.replace("@", "\t\t").replace("\n", "\t\n"),
        "{g}\tSYM\tprotein_coding\t{n}\t1\t2\t0.125\n",
        "",
    ),
    "STAR": ("{s}_ReadsPerGene.out.tab", SUMMARY.replace("@", ""), "{g}\t{n}\t7\t8\n", ""),
    "STAR, stranded": (
        "{s}/ReadsPerGene.out.tab",
        SUMMARY.replace("@", ""),
        "{g}\t1{n}\t1\t{n}\n",
        "",
    ),
    "HTSeq": ("{s}.htseq.counts.gz", "", "{g}\t{n}\n", "__no_feature\t5\n"),
    "HTSeq, any name": ("{s}.txt", "", "{g}\tSYM\t{n}\n", "__no_feature\t\t5\n"),
    "featureCounts": (
        "{s}_counts.txt",
        "# Program:featureCounts\nGeneid\tChr\tLength\tsorted.bam\n",
        "{g}\tchr1\t900\t{n}\n",
        "",
    ),
    "Salmon": (
        "{s}_quant/quant.sf",
        "Name\tLength\tEffectiveLength\tTPM\tNumReads\n",
        "{g}\t900\t750.250\t1.500000\t{n}.000\n",
        "",
    ),
    "kallisto": (
        "{s}/abundance.tsv",
        "target_id\tlength\teff_length\test_counts\ttpm\n",
        "{g}\t900\t750.25\t{n}\t1.5\n",
        "",
    ),
    "RSEM": (
        "{s}.genes.results",
        "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM\n",
        "{g}\tT1,T2\t900.00\t750.25\t{n}.00\t1.50\t2.50\n",
        "",
    ),
    "NanoString": (
        "{s}.RCC",
        "<Header>\nFileVersion,1.7\n</Header>\n\n<Code_Summary>\nCodeClass,Name,Accession,Count\n"
        "Positive,POS_A(128),ERCC_00117.1,9000\n",
        "Endogenous,{g},NM_1.1,{n}\n",
        "Negative,NEG_A(0),ERCC_00096.1,3\n</Code_Summary>\n\n<Messages>\n</Messages>\n",
    ),
}


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


def sample_file(program, sample, counts, genes=GENES):
    path, top, row, bottom = PROGRAMS[program]
    body = "".join(row.format(g=gene, n=count) for gene, count in zip(genes, counts, strict=True))
    return write("out/" + path.format(s=sample), top + body + bottom)


def cohort(program, genes=GENES):
    return [sample_file(program, sample, counts, genes) for sample, counts in COUNTS.items()]


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_file_for_each_sample(program):
    files = cohort(program)
    write("out/MANIFEST.txt", "id\tfilename\tstate\n1\ta\tok\n2\tb\tok\n")
    sheet = write("out/sheet.csv", "sample,class\nC3,x\nA1,x\nB2,y\n")
    assert are_samples(files)
    for given in ("out", files):
        data = genehive.read(given, sheet)
        assert data.X.T.to_dict("list") == COUNTS
        assert (data.X.columns.tolist(), data.y.to_dict()) == (GENES, CLASSES)
    assert genehive.read(files[1]).X.to_numpy().tolist() == [COUNTS["B2"]]
    assert genehive.read([files[1]]).X.index.tolist() == ["B2"]


def test_a_measure_may_be_named_by_its_start():
    cohort("GDC")
    assert set(genehive.read("out", layer="TPM").X.to_numpy().flat) == {0.125}


def test_a_sheet_may_leave_off_what_all_the_file_names_end_in():
    for sample, counts in COUNTS.items():
        sample_file("HTSeq, any name", f"{sample}.hg38_run1", counts)
    assert genehive.read("out", CLASSES).y.tolist() == list(CLASSES.values())


def test_cohorts_are_not_samples():
    files = [write(name, "gene,a,b\nG1,1,2\nG2,3,4\n") for name in ("out/a.csv", "out/b.csv")]
    assert not are_samples(files)
    with pytest.raises(InputError, match=r"a\.csv holds 2 samples, not one"):
        genehive.read("out")


@pytest.mark.parametrize("renamed", [False, True])
def test_the_sample_sheet_of_gdc(renamed):
    rows = [
        f"{path.parent.name}\t{'other' if renamed else path.name}\tX\t{case}\tS{kind}\t{kind}\n"
        for path, case, kind in zip(cohort("GDC"), "ppq", ("Tumor", "Normal", "Tumor"), strict=True)
    ]
    header = "File ID\tFile Name\tProject ID\tCase ID\tSample ID\tSample Type\n"
    data = genehive.read("out", write("sheet.tsv", header + "".join(rows[::-1])))
    assert (data.y.tolist(), data.groups.tolist()) == (["Tumor", "Normal", "Tumor"], list("ppq"))
    assert any("headed unstranded" in note for note in data.notes)


def test_a_file_with_a_second_sample_is_refused_among_bare_counts():
    cohort("HTSeq")
    rows = "".join(f"{gene}\t3\t4\n" for gene in [*GENES, "__no_feature"])
    write("out/Z9.htseq.counts", rows)
    with pytest.raises(InputError, match=r"Z9\S+ holds 2 samples"):
        genehive.read("out")


def test_another_measure():
    cohort("GDC")
    matrix, _ = read_matrix("out", Clues(), layer="tpm_unstranded")
    assert (matrix.unit, set(matrix.values.ravel())) == ("tpm", {0.125})


@pytest.mark.parametrize("program", ["HTSeq", "GDC"])
def test_files_are_joined_by_gene_and_must_agree(program):
    cohort(program)
    sample_file(program, "B2", COUNTS["B2"][::-1], [gene[:-2] for gene in GENES[::-1]])
    assert genehive.read("out").X.T.to_dict("list") == COUNTS
    sample_file(program, "B2", [1, 2], GENES[:2])
    with pytest.raises(InputError, match=r"B2\S+ \(2 genes\)"):
        genehive.read("out")
    sample_file(program, "B2", [1, 2, "low", 4])
    with pytest.raises(InputError, match=r"B2\S+: There is text among the numbers"):
        genehive.read("out")


@pytest.mark.parametrize("header", ["", "TXNAME,GENEID\n"])
@pytest.mark.parametrize("program", ["Salmon", "kallisto"])
def test_transcripts_are_summed_to_genes(program, header):
    cohort(program, [f"ENST0{number}.3|ENSG09|" for number in range(4)])
    table = write("tx2gene.csv", header + "ENST00,G1\nENST01,G2\nENST03,G1\n")
    data = genehive.read("out", annotation=table)
    assert data.X.to_dict("list") == {"G1": [54, 28, 120], "G2": [200, 100, 60]}


def test_maxquant():
    header = (
        "Protein IDs,Gene names,Peptides,Peptides a,Peptides b,Intensity,Intensity a,Intensity b,"
        "LFQ intensity a,LFQ intensity b,Reverse,Potential contaminant,id,Evidence IDs\n"
    )
    rows = "P1;P2,ALB,2,1,1,9,4,5,40,50,,,0,1;2\nREV__P3,,1,1,1,2,1,1,1,1,+,,1\n"
    rows += "CON__P4,,1,1,1,2,1,1,1,1,,+,2\nP5,TTR,1,1,0,6,6,0,60,0,,,3\n"
    data = genehive.read(write("proteinGroups.txt", (header + rows).replace(",", "\t")))
    assert data.X.to_dict("index") == {"a": {"P1;P2": 40, "P5": 60}, "b": {"P1;P2": 50, "P5": 0}}
    assert data.symbols.tolist() == ["ALB", "TTR"]


def test_counts_beside_fpkm():
    data = genehive.read(write("t.csv", "gene,a_FPKM,b_FPKM,a_count,b_count\nG1,0.5,1.5,7,9\n"))
    assert data.X["G1"].to_dict() == {"a": 7, "b": 9}


@pytest.mark.parametrize("columns", ["target,CP,TP53", "class,count,intensity"])
def test_a_matrix_is_not_taken_for_an_export(columns):
    data = genehive.read(write("t.csv", f"sample,{columns}\na,x,1,2\nb,y,3,4\n"))
    assert data.X.to_numpy().tolist() == [[1, 2], [3, 4]]


WELLS = """\
Well,Omit,Sample Name,Target Name,Task,CT,Ct Mean,Group
1,false,007,IL6,UNKNOWN,30.000,30.500,case
2,false,007,IL6,UNKNOWN,31.000,30.500,case
3,true,007,IL6,UNKNOWN,12.000,30.500,case
4,false,007,ACTB,UNKNOWN,20.250,20.250,case
5,false,007,ACTB,UNKNOWN,Undetermined,20.250,case
6,false,P2,IL6,UNKNOWN,Undetermined,,control
7,false,P2,ACTB,UNKNOWN,21.125,21.125,control
8,false,P3,ACTB,UNKNOWN,22.000,22.000,control
9,false,mix,ACTB,NTC,38.000,38.000,
10,false,H2O,IL6,UNKNOWN,Undetermined,,
11,false,,,,,,
"""
EXPORTS = {
    "plain": WELLS,
    "European": WELLS.replace(",", ";").replace(".", ","),
    "sections": (
        "* Block Type = 96-Well\n\n[Sample Setup]\nWell,Sample Name,Target Name\n1,007,IL6\n"
        + "[Amplification Data]\nWell,Cycle,Rn\n"
        + "1,1,0.5\n" * 300
        + f"\n[Results]\n{WELLS}\nAnalysis Type,Singleplex\n[Melt Curve]\nWell,Tm\n"
    ).replace(",", "\t"),
    "Bio-Rad": "File Name,run.pcrd\nRun Started,today\n\n"
    + WELLS.replace(" Name", "").replace("Task,CT", "Content,Cq").replace("Undetermined", "NaN"),
}


@pytest.mark.parametrize("export", [*EXPORTS, "workbook"])
def test_the_long_export_of_a_qpcr_instrument(export):
    if export == "workbook":
        book, path = openpyxl.Workbook(), "plate.xlsx"
        results = book.create_sheet("Results")
        for row in range(99):
            book.active.append([row, 1, 0.5])
        for line in ["Block Type,96-Well", "", *WELLS.splitlines()]:
            results.append(line.split(","))
        book.save(path)
    else:
        path = write("plate.txt", EXPORTS[export])
    matrix, _ = read_matrix(path, Clues())
    np.testing.assert_array_equal(matrix.values, [[30.5, 20.25], [np.nan, 21.125], [np.nan, 22]])
    assert (matrix.unit, matrix.undetected.tolist()) == ("ct", [[0, 0], [1, 0], [0, 0]])
    assert list(matrix.genes) == ["IL6", "ACTB"]
    assert genehive.read(path).y.to_dict() == {"007": "case", "P2": "control", "P3": "control"}


def test_a_10x_folder():
    write("cells/features.tsv.gz", "".join(f"{gene}\tSYM\tGene Expression\n" for gene in GENES))
    write("cells/barcodes.tsv.gz", "\n".join(COUNTS))
    mmwrite("cells/matrix.mtx", sparse.coo_array(np.array(list(COUNTS.values())).T))
    assert genehive.read("cells").X.T.to_dict("list") == COUNTS
