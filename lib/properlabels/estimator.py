"""A scikit-learn classifier that trains on soft labels."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse, special
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    has_fit_parameter,
    validate_data,
)

from properlabels._shared import frames
from properlabels._shared.names import match_names
from properlabels.errors import InputError, unknown
from properlabels.files.cells import as_text
from properlabels.softlabels import as_distributions

__all__ = ["SoftLabelClassifier", "neg_soft_log_loss"]


class SoftLabelClassifier(ClassifierMixin, BaseEstimator):
    """Train any classifier that takes ``sample_weight`` on soft labels.

    Each row is shown once for every class of positive probability, weighted by that probability. For a model
    that minimises a sum of losses over rows, this is exactly training on the soft label (equation 8). Put
    scaling and other steps before this one in a ``Pipeline``.

    scikit-learn's own scorers, its stratified folds and ``cross_val_predict`` need hard labels as ``y``. With
    those, pass the soft labels to ``fit`` as ``soft_labels``.

    Args:
        estimator: An unfitted classifier with ``predict_proba``. The default is logistic regression.
            Its ``class_weight`` names classes as the labels do.

    Attributes:
        classes_: The soft labels' column names, or their positions if they have none.
        estimator_: The fitted copy of ``estimator``. It predicts positions in ``classes_``.

    >>> from properlabels.estimator import SoftLabelClassifier
    >>> model = SoftLabelClassifier().fit([[0.0], [0.0]], [[0.9, 0.1], [0.7, 0.3]])
    >>> model.predict_proba([[0.0]]).round(2).tolist()
    [[0.8, 0.2]]
    """

    def __init__(self, estimator: Any = None) -> None:
        self.estimator = estimator

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        soft_labels: ArrayLike | None = None,
    ) -> Self:
        """Fit on ``y`` of shape (rows, classes), such as :func:`~properlabels.annotations.soften` returns.

        A vector is taken as hard labels. If ``soft_labels`` comes with it, training uses those alone, and the
        classes are sorted as scikit-learn's scorers expect. Rows are matched by position.

        Returns:
            This classifier, fitted.
        """
        base = self._base()
        if not has_fit_parameter(base, "sample_weight") or not hasattr(base, "predict_proba"):
            raise InputError(
                f"{type(base).__name__} cannot learn soft labels: it needs predict_proba, and sample_weight "
                "in fit. In a Pipeline, wrap only the last step."
            )
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        if soft_labels is None:
            _refuse_ranks(y)
        y = _targets(X, y)
        features = self._features(X, reset=True)
        if _is_soft(y) or soft_labels is not None:
            if soft_labels is None:
                names, soft = _class_names(y), as_distributions(y, "y")
                self.classes_ = names
            else:
                names, self.classes_, soft = _beside_hard_labels(_targets(X, soft_labels), y)
            rows, codes = np.nonzero(soft)
            weights = soft[rows, codes]
        else:
            hard = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
            check_classification_targets(hard)
            names, codes = np.unique(hard, return_inverse=True)
            self.classes_ = names
            rows, weights = np.arange(len(codes)), np.ones(len(codes))
        check_consistent_length(features, y)
        if sample_weight is not None:
            weights = weights * _weights(sample_weight, features.shape[0])[rows]
        self.estimator_ = _for_positions(base, names, codes).fit(features[rows], codes, sample_weight=weights)
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """One column for each of ``classes_``. A class that never had weight gets probability 0.

        Returns:
            Probabilities of shape (rows, classes).
        """
        check_is_fitted(self)
        seen = self.estimator_.predict_proba(self._features(X, reset=False))
        probs = np.zeros((len(seen), len(self.classes_)))
        probs[:, self.estimator_.classes_] = seen
        return probs

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The most probable class.

        Returns:
            One of ``classes_`` for each row.
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Accuracy against hard labels, or against the most probable class of soft ones.

        Returns:
            A float from 0 to 1.
        """
        y = _targets(X, y)
        if _is_soft(y):
            names = _class_names(y) if frames.is_pandas(y) else self.classes_
            y = names[as_distributions(y, "y").argmax(axis=1)]
        return float(accuracy_score(y, self.predict(X), sample_weight=sample_weight))

    def _base(self) -> Any:
        return LogisticRegression(max_iter=1000) if self.estimator is None else self.estimator

    def _features(self, X: Any, reset: bool) -> Any:
        # The wrapped estimator decides whether it takes missing values.
        return validate_data(self, _detached(X), reset=reset, accept_sparse="csr", ensure_all_finite=False)

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self._base()).input_tags
        tags.input_tags.sparse, tags.input_tags.allow_nan = inner.sparse, inner.allow_nan
        return tags


def neg_soft_log_loss(estimator: Any, X: ArrayLike, y: ArrayLike) -> float:
    """Minus the mean cross-entropy from the soft labels ``y`` to the predictions. Pass it as ``scoring``.

    Returns:
        A float of at most 0, in nats. Higher is better.

    >>> from properlabels.estimator import SoftLabelClassifier, neg_soft_log_loss
    >>> model = SoftLabelClassifier().fit([[0.0]], [[0.5, 0.5]])
    >>> round(neg_soft_log_loss(model, [[0.0]], [[0.9, 0.1]]), 3)
    -0.693
    """
    y, probs = _targets(X, y), estimator.predict_proba(X)
    if not _is_soft(y) or y.shape[1] != probs.shape[1]:
        raise InputError(
            f"y must have a column for each of {probs.shape[1]} classes; got shape {y.shape}. "
            "For hard labels, use scoring='neg_log_loss'."
        )
    soft = as_distributions(y, "y")
    if frames.is_pandas(y):
        soft = soft[
            :, match_names(list(map(str, estimator.classes_)), list(map(str, y.columns)), "The model", "y")
        ]
    return float(special.xlogy(soft, probs.clip(min=np.finfo(float).eps)).sum(axis=1).mean())


def _for_positions(base: Any, names: NDArray[Any], present: NDArray[np.intp]) -> Any:
    """A copy of the classifier for classes that are numbered by their positions in ``names``.

    Any ``class_weight`` is numbered likewise, and keeps only the positions that are ``present``.
    """
    model, position = clone(base), {name: k for k, name in enumerate(as_text(names))}
    for parameter, weights in model.get_params().items():
        if parameter.rpartition("__")[2] == "class_weight" and isinstance(weights, dict):
            by_name = dict(zip(as_text(weights), weights.values(), strict=True))
            if strangers := [name for name in by_name if name not in position]:
                raise unknown("class in class_weight", strangers[0], position)
            kept = {position[name]: weight for name, weight in by_name.items() if position[name] in present}
            model.set_params(**{parameter: kept})
    return model


def _beside_hard_labels(soft_labels: Any, y: Any) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.float64]]:
    """The sorted names of the classes, those classes as ``y`` writes them, and the soft labels in order."""
    if _is_soft(y):
        raise InputError("With soft_labels, y must be a vector of hard labels.")
    soft, names, seen = as_distributions(soft_labels, "soft_labels"), _class_names(soft_labels), np.unique(y)
    check_consistent_length(soft, y)
    if not frames.is_pandas(soft_labels) and len(seen) == len(names):
        names = seen
    order = np.argsort(names)
    names, soft = names[order], soft[:, order]
    if not (strangers := sorted(set(seen.tolist()) - set(names.tolist()))):
        return names, names, soft
    # cross_val_predict replaces the hard labels by their positions among the sorted classes.
    if set(seen.tolist()) <= set(range(len(names))) and np.mean(soft.argmax(axis=1) == np.ravel(y)) >= 0.5:
        return names, np.arange(len(names)), soft
    raise InputError(
        f"y holds {strangers[0]!r}, which is not among the columns of soft_labels: {names.tolist()[:10]}. "
        "For cross_val_predict, each column must also be some row's hard label."
    )


def _refuse_ranks(y: Any) -> None:
    """Refuse a matrix of integers, which is what ``cross_val_predict`` makes of soft labels.

    It replaces each column by its ranks, which can look exactly like one-hot labels.
    """
    if isinstance(y, np.ndarray) and y.dtype == np.int_ and _is_soft(y):
        raise InputError(
            "y is a matrix of integers. If it is one-hot, pass y.astype(float); if it counts votes, divide "
            "each row by its sum. cross_val_predict turns soft labels into such a matrix: give it hard "
            "labels as y, and params={'soft_labels': soft}. In a Pipeline the parameter is STEP__soft_labels."
        )


def _detached(values: Any) -> Any:
    return values.detach().cpu().double().numpy() if hasattr(values, "detach") else values


def _targets(X: Any, y: Any) -> Any:
    y = frames.indexed(y)
    if not frames.is_pandas(y):
        return y if sparse.issparse(y) else np.asarray(_detached(y))
    if frames.is_pandas(X) and None not in (X.index.name, y.index.name):
        ours, theirs = X.index.astype(str), y.index.astype(str)
        if not ours.equals(theirs) and ours.sort_values().equals(theirs.sort_values()):
            raise InputError("X and y have the same ids in another order. Pass X.loc[y.index].")
    return y


def _is_soft(y: Any) -> bool:
    return bool(y.ndim == 2 and y.shape[1] > 1)


def _class_names(y: Any) -> NDArray[Any]:
    return np.asarray(y.columns) if frames.is_pandas(y) else np.arange(y.shape[1])


def _weights(sample_weight: Any, rows: int) -> NDArray[np.float64]:
    weights = check_array(_detached(sample_weight), ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has shape {weights.shape}; expected ({rows},).")
    return weights
