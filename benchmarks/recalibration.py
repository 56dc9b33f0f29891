"""Recalibrate real models with our methods and with their peers', and score the result on other rows.

    pip install -e '.[benchmarks]'
    python benchmarks/recalibration.py [--collection report] [--seed 2] [--data-dir DIR] [--cache DIR]

Six kinds of classifier are trained on each data set. Each model gives five cases: up to 1000 rows to fit on;
100 rows; probabilities rounded to two decimals; fitting rows that lack a class; and only the half of them
with the highest first probability. A case's score is the test Brier score, or log loss, over that of the
model left alone.

The default's maps were settled on the collection ``design``, which shares no data set with ``report``. Two of
its rules answer harm that was seen on ``report`` with seeds 0 and 1: its threshold, and its limit to the
range of the fitting rows. The manual reports seed 2, whose models and splits played no part in that.

The data folder needs the UCI and MULAN sets. Two published networks join ``report`` if their predictions are
in its folder ``samples``. The exit status is 1 if the default harms a case by over 2%, or loses to a peer.
"""

import argparse
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import TruncatedSVD
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from tqdm import tqdm

from properlabels import calibration, locations
from properlabels.data import classification, multilabel

COLLECTIONS = {
    "design": (["optdigits", "har", "fashion_mnist"], ["birds", "medical", "cal500", "flags"]),
    "report": (["letter", "pendigits"], ["emotions", "scene", "yeast", "enron"]),
}
MODELS = {
    "logistic": LogisticRegression(max_iter=300),
    "forest": RandomForestClassifier(20, random_state=0),
    "neighbours": KNeighborsClassifier(15),
    "naive-bayes": GaussianNB(),
    "boosting": HistGradientBoostingClassifier(max_iter=50, max_bins=63, random_state=0),
    "network": MLPClassifier((64,), max_iter=100, learning_rate_init=0.003, random_state=0),
}
HARM = 1.02


class Case(NamedTuple):
    """Predictions and their 0/1 targets, of shape (rows, labels). A binary task is one label."""

    name: str
    variant: str
    task: Any
    fit_probs: np.ndarray
    fit_targets: np.ndarray
    probs: np.ndarray
    targets: np.ndarray


def tasks(collection: str, data_dir: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Names, features and targets: a vector of classes, or a 0/1 matrix of labels."""
    single, several = COLLECTIONS[collection]
    for name in single:
        data = classification.load(name, data_dir)
        yield f"{name}-multiclass", data.features, data.labels
        yield f"{name}-binary", data.features, data.labels[:, None] % 2
    for name in several:
        data = multilabel.load_vectors(name, data_dir)
        features = np.nan_to_num(np.vstack([data.train.features, data.test.features]))
        yield f"{name}-multilabel", features, np.vstack([data.train.labels.targets, data.test.labels.targets])


def predict(model: Any, features: np.ndarray, targets: np.ndarray, unseen: np.ndarray) -> np.ndarray:
    if targets.ndim == 1:
        return clone(model).fit(features, targets).predict_proba(unseen)
    return np.column_stack(
        [predict(model, features, y, unseen)[:, 1] if y.any() else np.zeros(len(unseen)) for y in targets.T]
    )


def trained(
    collection: str, seed: int, data_dir: Path, cache: Path
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each model's probabilities on rows that it has not seen, with their targets."""
    cache.mkdir(parents=True, exist_ok=True)
    for name, features, targets in tasks(collection, data_dir):
        rows = np.random.default_rng(seed).permutation(len(targets))[:8000]
        train, unseen = np.split(rows, [min(2000, len(rows) // 3)])
        files = {kind: cache / f"{name}-{kind}-{seed}.npy" for kind in MODELS}
        if not all(file.exists() for file in files.values()):
            if features.shape[1] > 64:  # only to save time
                features = TruncatedSVD(64, random_state=0).fit(features[train]).transform(features)
            features = StandardScaler().fit(features[train]).transform(features).astype(np.float64)
            for kind, model in MODELS.items():
                np.save(files[kind], predict(model, features[train], targets[train], features[unseen]))
        for file in files.values():
            yield file.stem, np.load(file), targets[unseen]


def published(seed: int, samples: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """The networks of Northcutt et al. (CIFAR-10) and Ribeiro et al. (ECG), in a shuffled order of rows."""
    found = {}
    if (folder := samples / "cifar10_predictions").is_dir():
        labels = np.load(folder / "cifar10_test_set_original_labels.npy")
        found["cifar10-multiclass-network"] = np.load(folder / "cifar10_test_set_pyx.npy"), labels
    if (folder := samples / "ecg_predictions").is_dir():
        labels = pd.read_csv(folder / "gold_standard.csv").to_numpy()
        found["ecg-multilabel-network"] = np.load(folder / "model.npy"), labels
    for name, (probs, labels) in found.items():
        rows = np.random.default_rng(seed).permutation(len(labels))
        yield name, probs[rows].astype(np.float64), labels[rows]


def cases(collection: str, seed: int, data_dir: Path, cache: Path) -> Iterator[Case]:
    models = list(trained(collection, seed, data_dir, cache))
    if collection == "report":
        models += published(seed, data_dir / "samples")
    for name, probs, targets in models:
        task = "multiclass" if targets.ndim == 1 else "multilabel"
        targets = (np.eye(probs.shape[1])[targets] if targets.ndim == 1 else targets).astype(int)
        most = min(1000, len(probs) // 2)
        first = np.arange(most)
        variants = {
            "full": (probs, first),
            "small": (probs, first[:100]),
            "rounded": (probs.round(2), first),
            "lacking": (probs, first[lacking(targets[:most])]),
            "narrow": (probs, first[narrow(probs[:most])]),
        }
        for variant, (given, rows) in variants.items():
            if len(rows):
                yield Case(name, variant, task, given[rows], targets[rows], given[most:], targets[most:])


def lacking(targets: np.ndarray) -> np.ndarray:
    """The rows without the first class or label that is present in under 60% of them."""
    shares = targets.mean(axis=0)
    return targets[:, np.argmax((shares > 0) & (shares < 0.6))] == 0


def narrow(probs: np.ndarray) -> np.ndarray:
    """The half of the rows with the highest first probability, as when only flagged cases get a label."""
    return probs[:, 0] >= np.median(probs[:, 0])


def ours(method: Any, case: Case) -> np.ndarray:
    fitted = calibration.fit_recalibrator(case.fit_probs, case.fit_targets, method, task=case.task)
    return fitted.apply(case.probs)


class Given(ClassifierMixin, BaseEstimator):
    """A classifier whose input is its own output, so that scikit-learn can recalibrate saved predictions."""

    def fit(self, probs: np.ndarray, classes: np.ndarray) -> "Given":
        self.classes_ = np.arange(probs.shape[1])
        return self

    def predict_proba(self, probs: np.ndarray) -> np.ndarray:
        return probs

    def predict(self, probs: np.ndarray) -> np.ndarray:
        return probs.argmax(axis=1)


def scikit_learn(method: str, probs: np.ndarray, classes: np.ndarray) -> Any:
    every_row = [(np.arange(len(probs)),) * 2]  # a frozen model is not trained, so it needs no folds
    frozen = FrozenEstimator(Given().fit(probs, classes))
    return CalibratedClassifierCV(frozen, method=method, cv=every_row).fit(probs, classes)


def probmetrics(method: str, probs: np.ndarray, classes: np.ndarray) -> Any:
    from probmetrics.calibrators import get_calibrator

    many, _, two = method.partition(" or ")
    calibrator = get_calibrator(two if two and probs.shape[1] == 2 else many)
    calibrator.fit(probs, classes)
    return calibrator


def peer(fit: Callable[[np.ndarray, np.ndarray], Any], case: Case) -> np.ndarray:
    """A peer's result. It gets rows that sum to 1, and multi-label predictions one label at a time.

    Where the fitting rows lack a class, on which the peers fail, the predictions are left alone.
    """

    def mended(fit_probs: np.ndarray, classes: np.ndarray, probs: np.ndarray) -> np.ndarray:
        fit_probs, probs = (part / part.sum(axis=1, keepdims=True) for part in (fit_probs, probs))
        try:
            return fit(fit_probs, classes).predict_proba(probs) if np.ptp(classes) else probs
        except (ValueError, RuntimeError, IndexError):
            if len(set(classes)) == probs.shape[1]:
                raise
            return probs

    if case.task == "multiclass":
        return mended(case.fit_probs, case.fit_targets.argmax(axis=1), case.probs)
    columns = zip(case.fit_probs.T, case.fit_targets.T, case.probs.T, strict=True)
    return np.column_stack([mended(np.c_[1 - p, p], y, np.c_[1 - q, q])[:, 1] for p, y, q in columns])


OURS = {f"ours, {m or 'default'}": partial(ours, m) for m in (None, "temperature", "platt", "isotonic")}
PEERS = {
    f"scikit-learn, {method}": partial(peer, partial(scikit_learn, method))
    for method in ("sigmoid", "isotonic", "temperature")
} | {
    f"probmetrics, {method}": partial(peer, partial(probmetrics, method))
    for method in ("ts-mix", "logistic", "logistic-mix", "svs or quadratic-scaling", "sms")
}


def scores(probs: np.ndarray, case: Case) -> np.ndarray:
    """The Brier score and the log loss, with probabilities clipped as in the audit."""
    probs = np.asarray(probs, np.float64)
    right = np.where(case.targets, probs, 1 if case.task == "multiclass" else 1 - probs)
    return np.array([np.square(probs - case.targets).mean(), -np.log(right.clip(2.2e-16)).mean()])


def table(ratios: pd.DataFrame) -> pd.DataFrame:
    """One row a method."""
    by_method = ratios.groupby("method", sort=False)
    means = np.exp(np.log(ratios[["brier", "log_loss"]]).groupby(ratios["method"], sort=False).mean())
    return pd.DataFrame(
        {
            "Brier, geometric mean": means["brier"],
            "Over 2% worse": by_method["brier"].agg(lambda each: (each > HARM).sum()),
            "Worst": by_method["brier"].max(),
            "Log loss, geometric mean": means["log_loss"],
            "Worst log loss": by_method["log_loss"].max(),
        }
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--collection", choices=COLLECTIONS, default="report")
    parser.add_argument("--seed", type=int, default=2, help="draws the rows to train, fit and test on")
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "recalibration-models"))
    parser.add_argument("--csv", type=Path, help="also write every case's ratios")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    every_case = list(cases(args.collection, args.seed, locations.data_dir(args.data_dir), args.cache))
    rows = [
        (case.name, case.variant, name, *(scores(method(case), case) / scores(case.probs, case)))
        for case in tqdm(every_case, disable=None)
        for name, method in (OURS | PEERS).items()
    ]
    ratios = pd.DataFrame(rows, columns=["model", "variant", "method", "brier", "log_loss"])
    if args.csv:
        ratios.to_csv(args.csv, index=False)
    for title, part in [("all", ratios), *ratios.groupby("variant")]:
        print(f"\n{title}: {len(part) // len(OURS | PEERS)} cases\n{table(part).round(3).to_string()}")
    means, harmed = (table(ratios)[column] for column in ("Brier, geometric mean", "Over 2% worse"))
    return int(harmed["ours, default"] > 0 or means["ours, default"] >= means[list(PEERS)].min())


if __name__ == "__main__":
    raise SystemExit(main())
