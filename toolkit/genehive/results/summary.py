"""A selection as the command prints it."""

from collections.abc import Iterator

from genehive.errors import counted, listing, printable
from genehive.method import DECISION_RULES
from genehive.results.selection import SelectionRecord
from genehive.results.verdict import verdict

_MOST_GENES_SHOWN = 40


def summary_lines(result: SelectionRecord) -> list[str]:
    """The text that the command prints."""
    data = result.data
    classes = f", {len(data['classes'])} classes" if data["classes"] else ""
    places = {"Run folder": result.folder, "MLflow run": result.tracking}
    lines = [
        f"{result.method['name']} on {data['name']}: "
        f"{data['samples']:,} samples, {data['genes']:,} genes{classes}",
        *(f"  {note}" for note in (*data["notes"], *result.preprocessing)),
        *(f"  {finding['message']}" for finding in data["findings"]),
        "",
        *_panel_lines(result),
        "",
        *(f"{label:<28}{value}" for label, value in _figures(result)),
        "",
        *verdict(result),
        "",
        *(f"{label}  {place}" for label, place in places.items() if place),
    ]
    return [printable(line) for line in lines]


def _panel_lines(result: SelectionRecord) -> Iterator[str]:
    genes = result.genes.head(_MOST_GENES_SHOWN)
    validated = result.held_out is not None
    count = counted(len(result.genes), "gene")
    yield f"Panel of {count}" + (", with the share of folds that chose each" if validated else "")
    names = genes["gene"].tolist()
    if "symbol" in genes:
        names = (genes["gene"].str.ljust(max(map(len, names)) + 2) + genes["symbol"]).tolist()
    roles = genes["role"] if "role" in genes else ["marker"] * len(genes)
    for name, frequency, role in zip(names, genes["fold_frequency"], roles, strict=True):
        share = f"  {frequency:4.0%}" if validated else ""
        mark = "  reference" if role == "reference" else ""
        yield f"  {name:<{max(map(len, names))}}{share}{mark}".rstrip()
    if len(result.genes) > len(genes):
        yield f"  and {len(result.genes) - len(genes):,} more, in panel.csv"
    if (result.required_genes or 0) > len(result.genes):
        yield f"The model needs {result.required_genes:,} genes in all, to normalise a sample."


def _figures(result: SelectionRecord) -> Iterator[tuple[str, str]]:
    outcome, shown = result.outcome, result.outcome.shown
    if (held_out := result.held_out) and result.validation:
        low, high = held_out["interval"]
        yield (
            f"Held-out {outcome.label}",
            f"{shown(held_out[outcome.measure])} (95% interval {shown(low)} to {shown(high)}; "
            f"{result.validation['description']})",
        )
        yield from (("", line) for line in outcome.figure_lines(held_out))
        if held_out["withheld"]:
            counted_as = outcome.withheld_counts_as
            yield "", f"{held_out['withheld']:.1%} got no call, which counts as {counted_as}"
    for rule in DECISION_RULES:
        if target := result.method.get(rule):
            aim = "at a probability" if rule == "threshold" else f"for a {rule}"
            yield "Cut-off", f"set {aim} of {100 * target:.3g}%, within each fold too"
    if shares := result.assumed_shares:
        yield (
            "Probabilities assume",
            listing(f"{100 * share:.3g}% {name}" for name, share in shares.items()),
        )
    if search := result.search:
        accuracy = "" if search["accuracy"] is None else f", accuracy {search['accuracy']:.1%}"
        objective = f"{next(iter(result.front[0]))} " if result.front else ""
        yield (
            "Search score (optimistic)",
            f"{objective}{search['score']:.4g}{accuracy}; {search['candidates']:,} candidates in "
            f"{search['seconds']:.1f} s",
        )
    if result.cut_short:
        limit = result.cut_short.replace("_", "-")
        yield "Cut short", f"by --{limit}; the panel is the best found until then"
    if result.stability is not None:
        yield "Stability", f"{result.stability:.2f} (Nogueira; 1 if every fold chose alike)"
    if result.held_out and (plain := result.held_out.get("without_cut_off")):
        yield "Without the cut-off", f"{shown(plain[outcome.measure])}, to set beside the controls"
    if controls := result.controls:
        yield (
            "Controls, same folds",
            ", ".join(
                f"{name.replace('_', ' ')} {shown(score)}" for name, score in controls.items()
            ),
        )
    if cohorts := result.cohorts:
        rows = {**cohorts["by_cohort"], "all": cohorts}
        for name, row in rows.items():
            adapted = (
                "not adapted" if row["adapted"] is None else f"{shown(row['adapted'])} after adapt"
            )
            size = f" ({row['samples']:,} samples)" if "samples" in row else ""
            first = name == next(iter(rows))
            yield (
                "Each cohort left out" if first else "",
                f"{name}{size}: {shown(row[outcome.measure])}; {adapted}",
            )
    if result.batches:
        yield "Each batch left out", shown(result.batches[outcome.measure])
    if permutation := result.permutation:
        shuffles = len(permutation["scores"])
        yield "Permutation test", f"p = {permutation['p_value']:.3g} from {shuffles} shuffles"
