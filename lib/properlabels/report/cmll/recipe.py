"""A table and an answer on whether the paper's recipe reaches its printed scores."""

from collections.abc import Mapping

import pandas as pd

from properlabels.claims.cmll import printed, recipe
from properlabels.evidence import Runs, words
from properlabels.report import cells
from properlabels.report.cmll import tables

_SCORES = ("hamming", *recipe.MAP_READINGS, *recipe.ACE_READINGS, "mce", "mce_macro", "mce_macro_10")


def beside_printed(models: Mapping[str, Runs], loss: str) -> pd.DataFrame:
    """One loss's scores, with a column for Table 1's ResNet-50 and one for each named model.

    A score that no record holds has no row.
    """
    ours = {name: runs.only(method=loss) for name, runs in models.items()}
    recorded = {name for runs in ours.values() for record in runs.finished for name in record.metrics}
    rows = {
        tables.METRIC_TITLES[score]: [
            cells.number(recipe.printed(score, loss) if score in printed.METRICS else None, ".3f", "–"),
            *(tables.score_cell(runs, score, digits=3, spread=False) for runs in ours.values()),
        ]
        for score in _SCORES
        if score in recorded or score in printed.METRICS
    }
    counts = [None, *(len(runs.finished) for runs in ours.values())]
    rows["Seeds"] = [cells.number(count, ".0f", "–") for count in counts]
    return pd.DataFrame.from_dict(rows, orient="index", columns=["Printed", *ours])


def answer(runs: Runs) -> str:
    """Whether the recipe reaches the printed mAP as mAP or as AUC, in one or two sentences."""
    scores = recipe.map_readings(runs)
    if not scores:
        return "The paper's own recipe has not been run to its end, so we cannot yet say what it reaches."
    reached = [tables.METRIC_TITLES[name] for name in scores if recipe.reaches_printed_map(scores[name])]
    found = words.listed(f"{score:.2f} in {tables.METRIC_TITLES[name]}" for name, score in scores.items())
    outcome = f"comes within {recipe.ALLOWANCE} of that as {words.listed(reached)}"
    if not reached:
        outcome = f"stays more than {recipe.ALLOWANCE} below that in all three"
    elif "mAP" not in reached:
        outcome += ", but not as mAP"
    plain = runs.only(method="bce")
    return (
        f"The paper prints an mAP of {recipe.printed('map', 'bce'):.2f} for BCE. Its recipe, on "
        f"{tables.setting_title(plain)}, {outcome}. With {words.seeds(plain)}, it scores {found}."
    )


def nearest_ace(runs: Runs) -> str:
    """A sentence that names the reading of ACE that comes nearest to the printed values."""
    factors = recipe.ace_factors(runs)
    if not factors:
        return "Nor can we say which reading of ACE comes nearest."
    best, second, *_ = sorted(factors, key=factors.__getitem__)
    losses = words.listed(loss.upper() for loss in recipe.LOSSES if runs.only(method=loss).finished)
    titles = tables.METRIC_TITLES
    return (
        f"The reading nearest to the printed ACE of {losses} is **{titles[best]}**, which is off by a factor "
        f"of {factors[best]:.2f}. The next is {titles[second]}, at {factors[second]:.2f}."
    )
