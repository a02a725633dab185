"""AnnData. The values are ``X``, and the annotations ``obs``."""

from scipy.sparse import issparse

from genehive.errors import InputError, import_extra
from genehive.reading import Matrix, Source, check_size, names
from genehive_plugins.readers.binary import decoding


def read(source: Source) -> Matrix:
    io = import_extra("anndata.io", "h5ad")
    h5py = import_extra("h5py", "h5ad")
    with decoding("h5ad"), source.open() as stream, h5py.File(stream) as file:
        if "X" not in file:
            raise InputError("The file has no X. Put the layer to use there, and save it again.")
        rows, columns = file["X"].attrs["shape"] if "shape" in file["X"].attrs else file["X"].shape
        check_size(int(rows) * int(columns))
        values, obs, var = (io.read_elem(file[part]) for part in ("X", "obs", "var"))
        symbols = [name for name in var if names.is_a(names.SYMBOL, name) or name == "feature_name"]
        return Matrix(
            values.toarray() if issparse(values) else values,
            obs.index,
            var.index,
            dict(obs.items()),
            symbols=var[symbols[0]] if symbols else None,
        )
