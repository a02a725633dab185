"""Readers of file formats. ``genehive.reading`` has their contract.

Those with the suffix "" know their format by its first bytes. Delimited text takes what is left,
so it comes last.
"""

from genehive.components import ReaderSpec


def _reader(name: str, summary: str, target: str, *suffixes: str) -> ReaderSpec:
    return ReaderSpec(name, summary, f"{__name__}.{target}", suffixes=suffixes, needs_labels=False)


COMPONENTS = (
    _reader(
        "xlsx",
        "Spreadsheets: xlsx, xls, xlsb and ods",
        "workbook:read",
        *(".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"),
    ),
    _reader("parquet", "Parquet tables", "parquet:read", ".parquet", ".parquet.gzip", ".pq"),
    _reader("mat", "MATLAB: X and Y, or labels first (GEMS) or last", "matlab:read", ".mat"),
    _reader("h5ad", "AnnData (needs the h5ad extra)", "h5ad:read", ".h5ad"),
    _reader(
        "r",
        "R: a matrix or data frame (needs the r extra)",
        "r_data:read",
        ".rds",
        ".rda",
        ".rdata",
    ),
    _reader("10x", "A 10x Genomics folder", "tenx:read", "/"),
    _reader("folder", "A file for each sample, as from GDC, STAR or Salmon", "folder:read", "/"),
    _reader("arff", "Weka's ARFF, dense or sparse", "arff:read", ".arff"),
    _reader(
        "orange", "Orange's tab format, with three header lines", "orange:read", ".tab", ".tsv"
    ),
    _reader("cls", "GenePattern and GSEA class files, for --labels", "gct:read_cls", ".cls"),
    _reader("gct", "GCT 1.2 and 1.3, with the CLS file beside it", "gct:read_gct", ""),
    _reader("geo", "GEO series matrix, GDS and family SOFT", "geo:read", ""),
    _reader(
        "delimited",
        "CSV and TSV either way round, also from quantifiers, NanoString, MaxQuant and qPCR",
        "text:read",
        "",
    ),
)
