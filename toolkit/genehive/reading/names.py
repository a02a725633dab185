"""What the names in a table say about it, and how names are tidied and compared."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

MISSING = ("", "na", "n/a", "nan", "null", "#n/a", "<na>", "?", ".", "-", "--", "---")


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(" ".join(patterns).split()))


# The headings below are matched whole, against `heading(name)`.
_ID = "(ids?|names?|no|number|barcode|accession|identifier)"
UNNAMED = _any_of("(index)? rownames? row rowid no nr")
SAMPLE_ID = _any_of(f"(samples?|specimen|array|library|cellline|geo|gsm){_ID}? id barcode")
PATIENT = _any_of(
    f"(bcr)?(patient|subject|individual|donor|participant)({_ID}|code|ch1)? (case|animal|mouse)id"
)
BATCH = _any_of(f"(seq(uencing)?|library|array|hyb(ridi[sz]ation)?)?batch({_ID}|ch1)?")
LABEL = _any_of("class(es|label|name|id|code)? labels? target y")
LIKELY_LABEL = _any_of(
    "diagnosis phenotype condition groups? (sample|cancer|tumou?r)?(sub)?type category status",
    "disease(state|status)? outcome response cancer treatment",
)
COVARIATE = _any_of(
    f"(batch|plate|lane|run|site|cent(er|re)|cohort|study|pair|case|mouse|animal){_ID}?",
    "age(years|atdiagnosis)? sex gender race ethnicity bmi weight height stage grade tissue",
    "rep(licate)? split fold year date time(point)? event rin purity lib(rary)?size depth",
    "(os|pfs|rfs|dfs|dss|survival|followup)(time|days|months|years|status|event)? notes? comments?",
)
PROBE_ID = _any_of(
    f"idref (probe(set)?|transcript|feature|ensembl(gene)?|reporter|clone|mirna|tracking){_ID}?",
    "genes? gene(ids?|accession(number)?|stableid) ensgene targetid hybridizationref",
)
GENE_ID = _any_of("(ensembl)?gene(stable)?(id)? ensgene")
SYMBOL = _any_of(
    "(prgene|gene|hugo|hgnc|mgi|official)?symbols? (external)?genenames? geneshortname"
)
ENTREZ = _any_of("(entrez|ncbi)(gene)?(id)?")
DESCRIPTION = _any_of("(gene)?(description|title)")
GENE_DETAIL = _any_of(
    "chr(om(osome)?)?(name)? seqnames (gene)?(start|end|stop)(position|bp)? strand band locus",
    "(gene|transcript|effective|exon)?(length|width) (coding)?genesize gccontent gweight",
    "(gene|transcript)(bio)?type biotype .*detection(p|pval|pvalue|call|score)? (abs)?call",
)
ABOUT_GENES = _any_of(
    "(name|accession|codeclass)?",
    *(kind.pattern for kind in (PROBE_ID, SYMBOL, ENTREZ, DESCRIPTION, GENE_DETAIL)),
)
STATISTIC = _any_of(
    "log2?(fc|foldchange) foldchange fc (adj|adjusted)?p(val(ue)?|adj) q(val(ue)?) fdr",
    "basemean lfcse stat logcpm aveexpr lr",
)
SUMMARY = _any_of("(grand|row|column)?(totals?|sum) mean average median sd std stdd?ev variance")
ANNOTATION = re.compile(
    "|".join(
        kind.pattern
        for kind in (
            *(UNNAMED, SAMPLE_ID, PATIENT, BATCH, LABEL, LIKELY_LABEL, COVARIATE, PROBE_ID, SYMBOL),
            *(ENTREZ, DESCRIPTION, GENE_DETAIL, STATISTIC, SUMMARY),
        )
    )
)

# These are searched for in the names as they stand.
GENE_LIKE = _any_of(
    r"^ENS[A-Z]*[GT]\d{6} _[as]t$ ^ILMN_\d ^A_\d\d_P\d ^MIMAT\d ^[a-z]{3}-(mi[rR]|let)- ^cg\d{8}",
    r"^[NX][MR]_\d ^FBgn\d ^WBGene\d ^AT\dG\d{5} ^(?i:gene|probe)[-_.\s]?\w",
)
SAMPLE_LIKE = _any_of(
    r"^GSM\d ^(TCGA|GTEX|TARGET)[-.] ^[SED]R[RXS]\d{5} (?i:\.(bam|cel)(\.gz)?$)",
    r"^(?i:sample|patient|subject)[-_.\s]?\d",
)
COUNTER_SUMMARIES = frozenset(
    "__no_feature __ambiguous __too_low_aQual __not_aligned __alignment_not_unique "
    "no_feature ambiguous too_low_aQual not_aligned alignment_not_unique "
    "N_unmapped N_multimapping N_noFeature N_ambiguous".split()
)
_CONTROL_PROBE = _any_of(
    r"X?AFFX[-.] ERCC[-_.]\d{5} (LIG_)?(POS|NEG)_[A-H]\b (GE_Bright|Dark)Corner \([-+]\)[3E]"
)
COMMON_GENES = frozenset(
    "A1BG A2M ACTB B2M BRCA1 CD4 CD8A EGFR ERBB2 ESR1 GAPDH KRAS MKI67 MYC PTEN TP53 VIM".split()
)

_EDGE = 30
"""Annotations lie near a table's edges. Further in, "y" and "rin" are genes of the fruit fly."""

_CONTROL = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\ufeff]")
_PUNCTUATION = str.maketrans("\u2010\u2011\u2013\u2014\u2212\u2018\u2019", "-----''")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_FILE_ENDING = re.compile(
    r"(?i)((^|[._-])(rna_seq|augmented_star_gene|star_gene|htseq|mirbase21|mirnas|quantification"
    r"|quant|abundance|salmon|kallisto|rsem|genes|isoforms|sorted"
    r"|(feature|raw|read|gene)?[._]?counts?)"
    r"|[._]?(Aligned(\.sortedByCoord)?|ReadsPerGene)\.out)*"
    r"\.(bam|sam|cel|rcc|sf|results|counts?|htseq|t[sx][vt]|csv|tab|xlsx?)(\.(gz|bz2|xz))?$"
)
_RESULTS_FOLDER = re.compile(r"(?i)[._](quant|salmon|kallisto|out(put)?)$")


def as_text(value: Any) -> str:
    """Spell a cell as a person would: 7.0 is 7."""
    if isinstance(value, float):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else str(value)


def tidy(name: str) -> str:
    """Drop control characters and stray spaces, and compose accents."""
    return " ".join(_CONTROL.sub("", unicodedata.normalize("NFC", name)).split())


def tidied(texts: Sequence[str]) -> list[str]:
    """Tidy many names. Nearly always none needs it, which one look at them all shows."""
    together = "".join(texts)
    if together.isascii() and together.isprintable() and " " not in together:
        return list(texts)
    return list(map(tidy, texts))


def headings(cells: Sequence[str]) -> list[str]:
    """Tidy a header, and empty the names that pandas makes up for empty cells."""
    return ["" if name.startswith("Unnamed: ") else name for name in tidied(cells)]


def folded(name: str) -> str:
    """Return what spellings of one label share, whatever their case, spaces or typography."""
    plain = unicodedata.normalize("NFKC", tidy(name)).translate(_PUNCTUATION).casefold()
    return plain.removesuffix(".0").removesuffix(".")


def heading(name: str) -> str:
    """Return a column's name in lower case, with letters and digits only."""
    return _NOT_ALPHANUMERIC.sub("", name).casefold()


def is_a(kind: re.Pattern[str], name: str) -> bool:
    """Say whether a column's name is a heading of this kind."""
    return kind.fullmatch(heading(name)) is not None


def heads_ids(name: str) -> bool:
    """Say whether a column's name is that of sample or patient IDs."""
    return is_a(SAMPLE_ID, name) or is_a(PATIENT, name)


def heads_genes(name: str) -> bool:
    return is_a(PROBE_ID, name) or is_a(SYMBOL, name)


def heads_classes(name: str) -> bool:
    return is_a(LABEL, name) or is_a(LIKELY_LABEL, name)


def annotation_places(names: Sequence[str], also: Iterable[str] = ()) -> list[int]:
    """Return the places of the names that head annotations, and of those in ``also``."""
    asked = {tidy(name).casefold() for name in also}

    def heads_annotation(place: int, name: str) -> bool:
        if name.casefold() == "sd":  # also a fly's gene, and a patient's initials
            return place >= len(names) - 3
        if len(name) <= 3 and _EDGE <= place < len(names) - _EDGE:
            return name.casefold() in ("age", "sex", "bmi")
        return is_a(ANNOTATION, name)

    # No heading ends in a digit, and most gene names do; that saves most of the matching.
    return [
        place
        for place, name in enumerate(names)
        if (name and not name[-1].isdigit() and heads_annotation(place, name))
        or (asked and name.casefold() in asked)
    ]


def without_file_parts(sample: str) -> str:
    """Reduce a file's path to its sample's name, which is the folder's for S1/quant.sf."""
    return sample_names([sample])[0] if _FILE_ENDING.search(sample) else sample


def sample_names(paths: Sequence[str]) -> list[str]:
    """Name each file's sample from the last part of the paths that tells them apart."""
    steps = [re.split(r"[/\\]", path)[::-1] for path in paths]
    for up, parts in enumerate(zip(*steps, strict=False)):
        bare = [(_RESULTS_FOLDER if up else _FILE_ENDING).sub("", part) for part in parts]
        if all(bare) and len(set(bare)) == len(bare):
            return bare
    return list(paths)


def is_file(name: str) -> bool:
    return _FILE_ENDING.search(name) is not None


def control_probes(genes: Iterable[str]) -> list[str]:
    """Return the probes that test the assay, of Affymetrix, NanoString, Agilent and the ERCC."""
    return list(filter(_CONTROL_PROBE.match, genes))


def loosely(sample: str) -> str:
    """Return what is left of a sample ID after R, a spreadsheet or an aligner has had it."""
    dotted = _NOT_ALPHANUMERIC.sub(".", folded(without_file_parts(sample)))
    return re.sub(r"^x?0*(?=\d)", "", dotted)


def made_unique(names: Sequence[str]) -> list[str]:
    """Keep repeated names apart: the second A becomes A__2."""
    taken = set(names)
    if len(taken) == len(names):
        return list(names)
    seen: Counter[str] = Counter()
    unique = []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name}__{seen[name]}" in taken:
            seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name}__{seen[name]}")
    return unique


def unsuffixed(name: str) -> str:
    """Undo ``made_unique``."""
    stem, mark, count = name.rpartition("__")
    return stem if stem and mark and count.isdigit() else name
