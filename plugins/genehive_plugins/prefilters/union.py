"""The union of several filters, as CEMFE (Genes 9:258) forms it. The order is our choice."""

import numpy as np

from genehive.contracts import Ints, Training
from genehive.pipeline.prefiltering import gene_scores, top_genes
from genehive.pipeline.stages import named_stage


def union(training: Training, *, filters: tuple[str, ...], count: int) -> Ints:
    """Merge the top of each filter's ranking, ordered by each gene's best rank."""
    stages = [named_stage("prefilter", name) for name in filters]
    heads = [top_genes(gene_scores(stage, training), count) for stage in stages]
    return np.array(list(dict.fromkeys(np.column_stack(heads).ravel().tolist())))
