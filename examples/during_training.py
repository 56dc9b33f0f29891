"""Two soft-label methods that act while the network trains. Both use the hard labels alone.

properlabels run soft-labels --plugin examples/during_training.py --method mixup --method online_ls \
    --results-dir runs
"""

import numpy as np

from properlabels import plugins, softlabels


@plugins.soft_label_method("mixup", title="Mixup")
def mixup(sample, alpha=0.2):
    """Blend each row of a batch with another row, in its features and in its label alike."""

    def blend(features, labels):
        share = sample.rng.beta(alpha, alpha)
        other = sample.rng.permutation(len(labels))
        return share * features + (1 - share) * features[other], share * labels + (1 - share) * labels[other]

    hard = softlabels.one_hot(sample.labels, sample.probs.shape[1])
    return plugins.Training(hard, each_batch=blend)


@plugins.soft_label_method("online_ls", title="Online LS")
def online_label_smoothing(sample):
    """Smooth each label towards the network's mean prediction on the rows of its class that it gets right."""
    hard = softlabels.one_hot(sample.labels, sample.probs.shape[1])

    def smooth(probs):
        right = hard * (probs.argmax(axis=1) == sample.labels)[:, np.newaxis]
        totals = right.T @ probs + 1e-6  # a class with no right prediction is smoothed evenly
        class_means = totals / totals.sum(axis=1, keepdims=True)
        return sample.weight * hard + (1 - sample.weight) * class_means[sample.labels]

    return plugins.Training(hard, after_epoch=smooth)
