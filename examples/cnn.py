"""A plugin with a small convolutional network, and images for it. Either experiment can train it."""

from sklearn import datasets
from torch import nn

from properlabels import plugins


@plugins.network("cnn", title="Small CNN")
def cnn(shape, outputs, channels=16):
    """Two convolutions and a linear layer. ``shape`` is (colours, height, width)."""
    return nn.Sequential(
        nn.Conv2d(shape[0], channels, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(channels, 2 * channels, 3, stride=2, padding=1),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(4),
        nn.Flatten(),
        nn.Linear(2 * channels * 4 * 4, outputs),
    )


@plugins.soft_label_dataset("digit_images", title="Digits")
def digit_images(data_dir):
    """scikit-learn's digits as grey images of 8 by 8 pixels. The last 500 are always the test set."""
    digits = datasets.load_digits()
    images, labels = digits.images[:, None] / 16, digits.target
    return images[:-500], labels[:-500], images[-500:], labels[-500:]
