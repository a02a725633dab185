"""Checks of the labels: absent, or with too few classes, samples or groups to select on."""

from collections.abc import Iterator

from genehive.dataset import Dataset
from genehive.errors import counted, listing
from genehive.inspection.findings import Finding
from genehive.reading.roles import label_candidates


def label_findings(dataset: Dataset) -> Iterator[Finding]:
    if not dataset.has_outcome:
        yield Finding("no-labels", f"The samples have no classes. {where_labels_are(dataset)}")
        return
    if unlabelled := tuple(dataset.X.index[~dataset.labelled]):
        yield Finding(
            "unlabelled",
            f"A selection leaves out {counted(len(unlabelled), 'sample')} with no "
            f"{'follow-up' if dataset.y is None else 'class'}: {listing(unlabelled, 5)}.",
            unlabelled,
        )
    if dataset.y is None:
        return
    sizes = class_sizes(dataset)
    single = [name for name, size in sizes.items() if size == 1]
    others = [name for name in sizes if name not in single]
    if len(sizes) < 2:
        found = f"There is only one class, {listing(sizes)}" if sizes else "No sample has a class"
        yield Finding(
            "one-class",
            f"{found}, and a selection needs two. Check --label-column and --classes.",
        )
    elif single:
        remedy = f'Keep the others with --classes "{",".join(others)}"'
        if not 2 <= len(others) <= 12:
            remedy = "Check that --label-column names the classes, or keep some with --classes"
        yield Finding(
            "class-of-one",
            f"A class of one sample cannot be both learnt and tested: {listing(single)}. {remedy}.",
            tuple(dataset.X.index[dataset.y.isin(single)]),
        )
    elif dataset.groups is not None:
        groups = dataset.groups.groupby(dataset.y).nunique()
        if lone := groups.index[groups == 1].tolist():
            yield Finding(
                "class-of-one",
                f"A class whose samples are all of one group cannot be both learnt and tested: "
                f"{listing(lone)}. Check --group-column, or keep the others with --classes.",
                tuple(dataset.X.index[dataset.y.isin(lone)]),
            )


def class_sizes(dataset: Dataset) -> dict[str, int]:
    sizes = {} if dataset.y is None else dataset.y.value_counts().to_dict()
    return dict(sorted(sizes.items(), key=lambda pair: (-pair[1], pair[0])))


def where_labels_are(dataset: Dataset) -> str:
    """Say how to give labels to a cohort that has none."""
    facts = {} if dataset.annotations is None else dataset.annotations.to_dict("list")
    if choices := label_candidates(facts):
        return f"Name the column of classes with --label-column: {listing(choices, 20)}."
    return "Name their column with --label-column, or give a sample sheet with --labels."
