"""A plugin with a method, a loss and two data sets. Copy it, and name your copy with ``--plugin``.

properlabels run soft-labels --plugin examples/plugin.py --dataset wine --method top_k --results-dir runs
properlabels run multilabel --plugin examples/plugin.py --dataset topics --method brier --results-dir runs
"""

import numpy as np
from sklearn import datasets

from properlabels import plugins


@plugins.soft_label_method("top_k", title="Top-k")
def top_k(sample, k=2):
    """Keep the k likeliest classes of the true distribution, and ignore the hard label."""
    least = np.sort(sample.probs, axis=1)[:, [-k]]
    kept = np.where(sample.probs >= least, sample.probs, 0)
    return kept / kept.sum(axis=1, keepdims=True)


@plugins.soft_label_dataset("wine", title="Wine")
def wine(data_dir):
    """The 178 wines that scikit-learn embeds."""
    return datasets.load_wine(return_X_y=True)


@plugins.loss("brier", title="Brier")
def brier(logits, targets, *, mask=None):
    """The squared error of the probabilities, over the labels that are known."""
    errors = (logits.sigmoid() - targets) ** 2
    return errors.mean() if mask is None else errors[mask].mean()


@plugins.multilabel_dataset("topics")
def topics(data_dir):
    """Constructed documents with several topics each."""
    x, y = datasets.make_multilabel_classification(600, random_state=0)
    return x[:300], y[:300], x[300:], y[300:]
