"""The three files of a 10x Genomics folder: matrix, features and barcodes."""

from scipy.io import mminfo, mmread

from genehive.errors import InputError
from genehive.reading import Matrix, Source, check_size
from genehive_plugins.readers.binary import decoding


def read(source: Source) -> Matrix | None:
    if source.members or not (path := next(source.path.glob("*matrix.mtx*"), None)):
        return None

    def beside(*titles: str) -> list[list[str]]:
        found = [each for title in titles for each in source.path.glob(f"*{title}.tsv*")]
        if len(found) != 1:
            raise InputError(f"A 10x folder needs one {titles[0]}.tsv beside its matrix.mtx.")
        return [line.rstrip("\n").split("\t") for line in Source(found[0]).lines()]

    genes, cells = beside("features", "genes"), beside("barcodes")
    check_size(len(genes) * len(cells))
    with decoding("10x matrix.mtx"):
        # By path: given an open file, SciPy's reader can abort the process.
        *shape, entries = mminfo(path)[:3]
        if shape != [len(genes), len(cells)] or entries > len(genes) * len(cells):
            raise ValueError("its size is not that of the lists of genes and barcodes")
        values = mmread(path, spmatrix=False).T.toarray()
    symbols = [gene[:2][-1] for gene in genes]
    return Matrix(values, [cell[0] for cell in cells], [gene[0] for gene in genes], symbols=symbols)
