"""mABC beside its paper.

Searches on all the samples of the GEMS sets, as in the paper, so accuracy here is what the search
maximised and no estimate for new samples; `studies/mabc.toml` gives that. Each cell has the mean
number of genes, their range, and the runs that reached 100 %. The paper's columns hold what its
text gives. On 9_Tumors a third of its first setting's runs reached 100 %, and elsewhere all did.
"""

import numpy as np
from studies.common import Study

import genehive
from genehive.pipeline.fitting import fit

PAPER = {
    "gems_srbct": ("from 5; mean 5.6", "from 4; third: always 4"),
    "gems_dlbcl": ("from 3", "3-4"),
    "gems_prostate_tumor": ("5-16", "5-8"),
    "gems_leukemia1": ("", "third: from 3"),
    "gems_leukemia2": ("4-8", "3-5"),
    "gems_brain_tumor1": ("", "at most 13"),
    "gems_brain_tumor2": ("", "6-9"),
    "gems_9_tumors": ("best run 30", "best run 21"),
}


def searches(study, method, training):
    """Sum up one search under each seed."""
    method = genehive.compose(method, max_evaluations=study.size(None, 2000))
    fits = [fit(method, training, seed) for seed in range(study.size(study.seeds, 1))]
    sizes = np.array([len(each.panel) for each in fits])
    perfect = sum(each.search.accuracy == 1 for each in fits)
    return f"{sizes.mean():.1f} ({sizes.min()}-{sizes.max()}), {perfect}/{len(fits)}"


def main():
    study = Study(__doc__, seeds=15, methods=["mabc", "mabc-2", "mabc-3", "mabc-lean"])
    rows = []
    for name in study.size(PAPER, ["gems_srbct"]):
        training, (first, others) = study.load(name).training(), PAPER[name]
        ours = {method: searches(study, method, training) for method in study.methods}
        rows.append({"data": name, "paper, first": first, "second and third": others, **ours})
    study.show("Genes", rows)


if __name__ == "__main__":
    main()
