"""From a trained network to the metrics and details of its record."""

from typing import Any

import numpy as np
from torch import Tensor

from properlabels import losses
from properlabels.data.multilabel import Labels
from properlabels.experiments.base import Outcome
from properlabels.experiments.multilabel import _hidden, _recalibration, scores
from properlabels.experiments.predictions import Predictions
from properlabels.records import Run
from properlabels.training.multilabel.heads import Link
from properlabels.training.multilabel.loop import Fit, Snapshot

_MAX_HEAT_MAP = 20  # labels; the correlations of more would outweigh the rest of a record
_CURVES = ("log_loss", "map", "auc", "ace", "ece")


def validation_scores(logits: Tensor, link: Link, labels: Labels) -> dict[str, float]:
    """What the validation curves hold for one epoch."""
    values = scores.scores(scores.probabilities(logits, link), labels)
    return {name: values[name] for name in _CURVES}


def of_fit(fit: Fit, link: Link, validation: Labels, test: Any, run: Run, *, brief: bool) -> Outcome:
    """The test scores at each epoch of ``scores.STAGES``. A ``brief`` record keeps no details."""
    labels = test.labels
    heat_map = run.seed == 0 and len(labels.names) <= _MAX_HEAT_MAP and not brief
    metrics: dict[str, float | None] = {"epoch": fit.best.epoch}
    details: dict[str, Any] = {}
    for stage, snapshot in {"best": fit.best, "common": fit.common, "last": fit.last}.items():
        if snapshot is None:
            continue
        probs = scores.probabilities(snapshot.test_logits, link)
        held_out = validation_scores(snapshot.validation_logits, link, validation)
        values = scores.scores(probs, labels)
        values |= {f"validation_{name}": held_out[name] for name in ("log_loss", "ace")}
        values["correlation_gap"] = scores.correlation_gap(probs, labels)
        if getattr(test, "truth", None) is not None:
            values["distance"] = float(np.abs(probs - test.truth).mean())
        if not brief:
            values["pair_log_loss"] = scores.pair_log_loss(probs, labels, snapshot.criterion)
            details[stage] = {"bins": scores.reliability_bins(probs, labels)}
            if heat_map:
                details[stage]["correlations"] = scores.hundredths(scores.correlations(probs, labels.mask))
            if run.method == "bce":
                details[stage] |= _recalibrations(snapshot, validation, labels)
        if fit.common:
            values |= scores.noise_floor(details[stage]["bins"])
        metrics |= {scores.STAGES[stage] + name: scores.rounded(value) for name, value in values.items()}
    if fit.common:
        metrics |= {"common_epoch": fit.common.epoch, "last_epoch": fit.last.epoch}
        curves = {"own_loss": fit.validation_losses, **fit.curves}
        details["curves"] = {name: list(map(scores.rounded, values)) for name, values in curves.items()}
    if heat_map:
        observed = scores.hundredths(scores.correlations(labels.targets, labels.mask))
        details |= {"labels": list(labels.names), "label_correlations": observed}
    return Outcome(metrics, details, _predictions(scores.probabilities(fit.best.test_logits, link), labels))


def of_hidden_labels(fit: Fit, train: Labels, validation: Labels, test: Labels) -> Outcome:
    """The test scores for predicting one label from the features and the other labels.

    ``fit`` must have predicted the training examples after the test examples.

    A loss without odds ratios ignores the shown labels. Its metrics with the prefix ``afterwards_`` use odds
    ratios that are fitted to its predictions on the training examples.
    """
    best, count = fit.best, len(test.names)
    on_test, on_train = best.test_logits.split([len(test), len(train)])
    parts = _hidden.Predictions(best.validation_logits, validation), _hidden.Predictions(on_test, test)
    if isinstance(best.criterion, losses.OddsRatioLoss):
        models = {"": best.criterion}
    else:
        fitted = _hidden.fit_odds_ratios(_hidden.Predictions(on_train, train))
        models = {"": losses.OddsRatioLoss(count), "afterwards_": fitted}
    values = scores.scores(on_test.double().sigmoid().numpy(), test)
    for prefix, model in models.items():
        values |= {prefix + name: value for name, value in _hidden.scores(model, *parts).items()}
    return Outcome({"epoch": best.epoch} | {name: scores.rounded(value) for name, value in values.items()})


def of_recalibrated(fit: Fit, validation: Labels, test: Labels) -> Outcome:
    """The test scores at the best epoch, after the recalibration that the validation examples choose.

    The metrics with the prefix ``raw_`` are those before it.
    """
    held_out, logits = (each.double().numpy() for each in (fit.best.validation_logits, fit.best.test_logits))
    cross_validated = _recalibration.cross_validated_losses(held_out, validation)
    chosen = min(cross_validated, key=cross_validated.__getitem__)
    metrics: dict[str, float | None] = {"epoch": fit.best.epoch}
    mended, raw = (_recalibration.apply(name, held_out, validation, logits) for name in (chosen, "none"))
    for prefix, probs in (("", mended), ("raw_", raw)):
        values = scores.scores(probs, test)
        metrics |= {prefix + score: scores.rounded(value) for score, value in values.items()}
    tried = {name: scores.rounded(loss) for name, loss in cross_validated.items()}
    details = {"recalibration": chosen, "cross_validated_log_loss": tried}
    return Outcome(metrics, details, _predictions(mended, test))


def _predictions(probs: np.ndarray, test: Labels) -> Predictions:
    return Predictions(probs, np.where(test.mask, test.targets, np.nan), test.names, np.arange(len(test)))


def _recalibrations(snapshot: Snapshot, validation: Labels, test: Labels) -> dict[str, Any]:
    kept = {}
    for method in scores.RECALIBRATIONS:
        mended = scores.recalibrated(snapshot, validation, method)
        kept[method] = {
            "scores": {name: scores.rounded(value) for name, value in scores.scores(mended, test).items()},
            "bins": scores.reliability_bins(mended, test),
        }
    return kept
