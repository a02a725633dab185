"""AnnData, in any layout that the anndata library opens."""

import warnings

from genehive.errors import import_extra
from genehive.reading import Matrix, Source, check_size
from genehive_plugins.readers.binary import decoding


def read(source: Source) -> Matrix:
    anndata, h5py = (import_extra(module, "h5ad") for module in ("anndata", "h5py"))
    with decoding("h5ad"), source.open() as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about old layouts and repeated names
        with h5py.File(stream) as file:
            # A few kilobytes can declare a vast array, which anndata would allocate.
            file.visititems(lambda _, part: check_size(getattr(part, "size", None) or 0))
        return Matrix.from_anndata(anndata.read_h5ad(stream), source.layer)
