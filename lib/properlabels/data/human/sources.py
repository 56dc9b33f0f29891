"""Who published each set of human labels, on which terms, and the checksum of its file."""

from collections.abc import Mapping
from dataclasses import dataclass

from properlabels.data.files import Publication


@dataclass(frozen=True, kw_only=True)
class Source(Publication):
    """A file of people's labels for the test images of another data set."""

    images: str
    """The data set whose test images were labelled."""
    classes: tuple[str, ...]


def _on_github(
    name: str,
    *,
    title: str,
    creators: str,
    terms: str,
    repository: str,
    commit: str,
    path: str,
    sha256: str,
    images: str,
    classes: tuple[str, ...],
) -> Source:
    """One file at a fixed commit of its publisher's repository."""
    page = f"https://github.com/{repository}"
    return Source(
        name=name,
        title=title,
        page=page,
        files={path.rpartition("/")[2]: sha256},
        text=path.endswith(".csv"),
        downloads=(f"https://raw.githubusercontent.com/{repository}/{commit}/{path}",),
        credit=f"{title} is by {creators} ({page}). {terms}",
        images=images,
        classes=classes,
    )


_CIFAR = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
_FASHION = ("top", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "ankle boot")

SOURCES: Mapping[str, Source] = {
    "cifar10s": _on_github(
        "cifar10s",
        title="CIFAR-10S",
        creators="Collins, Bhatt and Weller",
        terms="It states no licence, so do not pass it on.",
        repository="cambridge-mlg/cifar-10s",
        commit="86b114f0257ad88e36add572db3dd69dbca0fdf7",
        path="cifar10s_data/human_soft_labels_data.json",
        sha256="95149462b12839e192a1389d1f91189496b621b9391831eef5461dff9cae5ca6",
        images="cifar10",
        classes=_CIFAR,
    ),
    "cifar10h": _on_github(
        "cifar10h",
        title="CIFAR-10H",
        creators="Peterson, Battleday, Griffiths and Russakovsky",
        terms="Its licence is CC BY-NC-SA 4.0.",
        repository="jcpeterson/cifar-10h",
        commit="48da312b193b82e6939ec20f23d1f09cbdd849c8",
        path="data/cifar10h-counts.npy",
        sha256="9b36b4550349af56c79083356312eb4af856cc5fd3caf1f669d40b9d0bbb69ff",
        images="cifar10",
        classes=_CIFAR,
    ),
    "fashion_mnist_h": _on_github(
        "fashion_mnist_h",
        title="Fashion-MNIST-H",
        creators="Ishida, Yamane, Charoenphakdee, Niu and Sugiyama",
        terms="Its repository's licence is GPL-3.0.",
        repository="ishida-lab/irreducible",
        commit="670fbb6b7f0958735b0fbfa59ef3906e319d60c0",
        path="data/fmh_counts.csv",
        sha256="bec7efff5d6f901a6224758d71caadb436dbd8de1284b0be7089d193be94ddbc",
        images="fashion_mnist",
        classes=_FASHION,
    ),
}
