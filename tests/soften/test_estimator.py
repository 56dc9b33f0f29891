import numpy as np
import pandas as pd
import pytest
import torch
from pytest import approx
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from properlabels.annotations import soften
from properlabels.errors import InputError
from properlabels.estimator import SoftLabelClassifier, neg_soft_log_loss

FEATURES = np.random.default_rng(0).normal(size=(90, 3))
RANKED = np.array(["cat", "dog", "fox"])[np.argsort(-FEATURES)]
SOFT = soften({"id": range(90), "label": RANKED[:, 0], "runner_up": RANKED[:, 1]})


@parametrize_with_checks([SoftLabelClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_minimises_soft_cross_entropy():
    model = SoftLabelClassifier(LogisticRegression(tol=1e-10)).fit(FEATURES, SOFT).estimator_
    weights = torch.tensor(model.coef_, requires_grad=True)
    logits = torch.tensor(FEATURES) @ weights.T + torch.tensor(model.intercept_)
    loss = torch.nn.functional.cross_entropy(logits, torch.tensor(SOFT.to_numpy()), reduction="sum")
    (loss + weights.square().sum() / 2).backward()
    assert weights.grad.abs().max() < 1e-5


def test_one_hot_labels_are_hard_labels():
    model = SoftLabelClassifier().fit(FEATURES, pd.get_dummies(RANKED[:, 0]))
    plain = LogisticRegression().fit(FEATURES, RANKED[:, 0])
    assert model.predict_proba(FEATURES) == approx(plain.predict_proba(FEATURES))
    assert (model.predict(FEATURES) == plain.predict(FEATURES)).all()


def test_a_tree_returns_the_soft_labels_and_an_unseen_class_keeps_its_column():
    soft = SOFT.assign(ant=0.0).sort_index(axis=1)
    model = SoftLabelClassifier(DecisionTreeClassifier()).fit(torch.tensor(FEATURES), soft.reset_index())
    assert model.predict_proba(FEATURES) == approx(soft.to_numpy())


def test_cross_validation_in_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), SoftLabelClassifier())
    assert cross_val_score(pipeline, FEATURES, SOFT, cv=3).min() > 0.8


def test_misuse_is_named():
    with pytest.raises(InputError, match="sample_weight"):
        SoftLabelClassifier(KNeighborsClassifier()).fit(FEATURES, SOFT)
    with pytest.raises(InputError, match="not a distribution"):
        SoftLabelClassifier().fit(FEATURES, SOFT * 2)
    with pytest.raises(InputError, match="same ids in another order"):
        SoftLabelClassifier().fit(pd.DataFrame(FEATURES, SOFT.index)[::-1], SOFT)


@pytest.mark.parametrize(
    ("rows", "advice"),
    [
        ([[3, 1], [0, 2]], "divide each row"),
        ([[1, 1], [0, 1]], "multi-label"),
        ([[1, 0], [0, 0]], "row of zeros"),
    ],
)
def test_counts_and_multi_hot_rows_get_their_own_advice(rows, advice):
    with pytest.raises(InputError, match=advice) as caught:
        SoftLabelClassifier().fit([[0.0], [1.0]], rows)
    assert "softmax" not in str(caught.value)


@pytest.mark.parametrize("classes", [2, 3])
def test_cross_val_predict_is_refused_and_the_way_that_it_names_works(classes):
    hard = np.arange(90) % classes
    features, soft = 10 * np.eye(classes)[hard], np.where(np.eye(classes)[hard], 0.7, 0.3 / (classes - 1))
    with pytest.raises(InputError, match="soft_labels"):
        cross_val_predict(SoftLabelClassifier(), features, soft, method="predict_proba")
    probs = cross_val_predict(
        SoftLabelClassifier(), features, hard, method="predict_proba", params={"soft_labels": soft}
    )
    assert probs == approx(soft, abs=0.005)


@pytest.mark.filterwarnings("ignore:Scoring failed")
def test_a_built_in_scorer_gives_no_number_for_soft_y():
    for scoring in ("neg_log_loss", "accuracy"):
        assert np.isnan(cross_val_score(SoftLabelClassifier(), FEATURES, SOFT, scoring=scoring, cv=2)).all()


@pytest.mark.parametrize("names", [[1, 2, 3], ["c", "a", "b"]])
def test_class_weight_names_the_classes_as_the_labels_do(names):
    hard, base = np.array(names)[FEATURES.argmax(axis=1)], LogisticRegression(class_weight={names[0]: 8})
    expected = pd.DataFrame(base.fit(FEATURES, hard).predict_proba(FEATURES), columns=base.classes_)
    one_hot = pd.get_dummies(hard)[names]
    for y, extra in ((hard, {}), (one_hot, {}), (hard, {"soft_labels": one_hot})):
        model = SoftLabelClassifier(base).fit(FEATURES, y, **extra)
        assert model.predict_proba(FEATURES) == approx(expected[model.classes_].to_numpy(), abs=1e-3)
    with pytest.raises(InputError, match="class in class_weight '0'"):
        SoftLabelClassifier(LogisticRegression(class_weight={0: 8})).fit(FEATURES, hard)


def test_scorers_agree_with_a_plain_loop_whatever_the_order_of_the_columns():
    hard, soft, folds = RANKED[:, 0], SOFT[["fox", "cat", "dog"]], StratifiedKFold(3)
    expected = np.zeros((90, 3))
    for train, test in folds.split(FEATURES, hard):
        expected[test] = (
            SoftLabelClassifier().fit(FEATURES[train], SOFT.iloc[train]).predict_proba(FEATURES[test])
        )
    pipeline, params = make_pipeline(SoftLabelClassifier()), {"softlabelclassifier__soft_labels": soft}
    probs = cross_val_predict(pipeline, FEATURES, hard, cv=folds, method="predict_proba", params=params)
    scores = cross_val_score(pipeline, FEATURES, hard, cv=folds, scoring="neg_log_loss", params=params)
    assert probs == approx(expected)
    assert scores.mean() == approx(-log_loss(hard, expected))


def test_the_soft_scorer_is_the_log_loss_of_each_class_weighted_by_its_probability():
    model = SoftLabelClassifier().fit(FEATURES, SOFT)
    each_class = np.tile(SOFT.columns, 90), model.predict_proba(FEATURES).repeat(3, axis=0)
    expected = -log_loss(*each_class, sample_weight=SOFT.to_numpy().ravel())
    assert neg_soft_log_loss(model, FEATURES, SOFT[["fox", "cat", "dog"]]) == approx(expected)
    assert cross_val_score(model, FEATURES, SOFT, cv=KFold(3), scoring=neg_soft_log_loss).max() < 0


def test_hard_labels_must_fit_the_soft_ones():
    with pytest.raises(InputError, match="'ant', which is not among"):
        SoftLabelClassifier().fit(FEATURES, ["ant", *RANKED[1:, 0]], soft_labels=SOFT)
    with pytest.raises(InputError, match="some row's hard label"):
        params = {"soft_labels": SOFT.assign(ant=0.0)}
        cross_val_predict(
            SoftLabelClassifier(), FEATURES, RANKED[:, 0], method="predict_proba", params=params
        )
