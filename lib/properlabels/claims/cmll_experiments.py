"""The CMLL paper's empirical claims, decided from records by the rules of ``report.multilabel.rules``."""

from collections import Counter
from collections.abc import Callable

from properlabels.claims.model import Claim, Finding, Verdict
from properlabels.report import verdicts
from properlabels.report.multilabel import printed, questions, rules
from properlabels.report.multilabel.results import METHOD_TITLES, Results, command, task_title

_TABLES = "notebooks/cmll_experiment_tables"
_BEST_CHANCE = "notebooks/cmll_experiment_best_chance"
_SCOPE = (
    "Reduced profile: heads on frozen VOC2007 features and on MULAN sets. "
    "It cannot show what the loss does to a backbone that is trained."
)


def _decided(
    question: Callable[[Results], Counter[verdicts.Answer]],
    asked: str,
    scope: str = _SCOPE,
    needs: str = "reduced",
) -> Callable[[], Finding]:
    def check() -> Finding:
        answers = question(Results.load())
        verdict = Verdict(verdicts.verdict(answers))
        if verdict is Verdict.NOT_RUN:
            return Finding(verdict, f"There are no records to decide it. They start with `{command(needs)}`.")
        return Finding(
            verdict, f"{asked}, by paired 95% intervals over seeds: {verdicts.in_words(answers)}. {scope}"
        )

    return check


def _printed_errors_are_possible() -> Finding:
    cells = [
        f"{METHOD_TITLES[method]} on {task_title((dataset, backbone))} has ACE "
        f"{printed.PRINTED[dataset, backbone, 'ace', method]} "
        f"and MCE {printed.PRINTED[dataset, backbone, 'mce', method]}"
        for dataset, backbone, method in printed.impossible_cells()
    ]
    if not cells:
        return Finding(Verdict.HOLDS, "No printed ACE exceeds its MCE.")
    return Finding(Verdict.REFUTED, f"{'; '.join(cells)}. A mean of gaps cannot exceed the largest of them.")


CLAIMS = (
    Claim(
        "cmll/tables-1-3",
        "Tables 1 to 3",
        "Trained end to end on VOC2012, COCO and WIDER, CMLL has the lowest ACE and MCE of seven losses.",
        _decided(questions.leads_end_to_end, "Lower than all six baselines", "Paper profile.", "paper"),
        _TABLES,
    ),
    Claim(
        "cmll/table-1-cell",
        "Table 1",
        "Each printed pair of ACE and MCE can come from one set of bins.",
        _printed_errors_are_possible,
        _TABLES,
        "Probably a slip in one cell. CMLL leads that row whichever way the two values are read.",
    ),
    Claim(
        "cmll/best-calibrated",
        "Section 6",
        "CMLL is consistently better calibrated than the six other losses.",
        _decided(questions.leads, "ACE or MCE lower than that of all six"),
        _TABLES,
    ),
    Claim(
        "cmll/dependence-helps",
        "Section 6",
        "Adding label correlations to BCE improves calibration, at the epoch of least validation loss.",
        _decided(questions.beats_bce, "ACE or MCE lower than BCE's"),
        _TABLES,
    ),
    Claim(
        "cmll/keeps-accuracy",
        "Section 6",
        "CMLL does not give up accuracy.",
        _decided(
            questions.keeps_accuracy,
            f"mAP within {rules.ACCURACY['map']} or Hamming loss within {rules.ACCURACY['hamming']} of BCE's",
        ),
        _TABLES,
    ),
    Claim(
        "cmll/improper-baselines",
        "Section 6",
        "Focal loss, TWL and LDACE-CCL, which are not proper, are poorly calibrated.",
        _decided(questions.improper_losses_trail, "ACE or MCE higher than BCE's"),
        _TABLES,
    ),
    Claim(
        "cmll/overconfident-heads",
        "This book",
        "CMLL is better calibrated than BCE when a wide head is trained past its best epoch.",
        _decided(questions.helps_when_overconfident, "ACE or MCE lower than BCE's at the last epoch"),
        _BEST_CHANCE,
    ),
    Claim(
        "cmll/equal-tuning",
        "This book",
        "CMLL is better calibrated than BCE when both are tuned equally on validation data.",
        _decided(
            questions.beats_bce_when_tuned,
            "ACE or MCE lower than BCE's",
            "Reduced profile: wide heads on three small MULAN sets, with no images.",
        ),
        _BEST_CHANCE,
    ),
    Claim(
        "cmll/odds-ratio-pairs",
        "This book",
        "On real data, the odds-ratio loss predicts pairs of labels better than BCE with independence.",
        _decided(questions.repair_predicts_pairs, "Pair log loss lower than BCE's"),
        _BEST_CHANCE,
    ),
)
