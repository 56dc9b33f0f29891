"""Where the multi-label data sets are published, with the checksums of their files."""

from collections.abc import Mapping
from typing import NamedTuple

from properlabels.data.files import Publication


class Archive(NamedTuple):
    """One download of an image set."""

    url: str
    md5: str
    split: str | None
    """The split whose images it holds. None if it holds only labels, for every split."""


def _voc(path: str, md5: str, split: str) -> Archive:
    return Archive(f"https://thor.robots.ox.ac.uk/pascal/VOC/{path}", md5, split)


def _coco(year: int, labels: str, train: str, val: str) -> tuple[Archive, ...]:
    host = "http://images.cocodataset.org"
    return (
        Archive(f"{host}/annotations/annotations_trainval{year}.zip", labels, None),
        Archive(f"{host}/zips/train{year}.zip", train, "train"),
        Archive(f"{host}/zips/val{year}.zip", val, "val"),
    )


_VOC2012 = "voc2012/VOCtrainval_11-May-2012.tar", "6cd6e144f989b92b3379bac3b3de84fd"
ARCHIVES: Mapping[str, tuple[Archive, ...]] = {
    "voc2007": (
        _voc("voc2007/VOCtrainval_06-Nov-2007.tar", "c52e279531787c972589f7e41ab4ae64", "trainval"),
        _voc("voc2007/VOCtest_06-Nov-2007.tar", "b6e924de25625d8de591ea690078ad9f", "test"),
    ),
    "voc2012": (_voc(*_VOC2012, "train"), _voc(*_VOC2012, "val")),
    "coco2014": _coco(
        2014,
        "0a379cfc70b0e71301e0f377548639bd",
        "0da8c0bd3d6becc4dcb32757491aca88",
        "a3d79f5ed8d289b7a7554ce06a5782b3",
    ),
    "coco2017": _coco(
        2017,
        "f4bbac642086de4f52a3fdda2de5fa2c",
        "cced6f7f71b7629ddf16f17bbcfab6b2",
        "442b8da7639aecaf257c1dceb8ba8c80",
    ),
}
"""VOC's checksums are torchvision's, and COCO's are those that other public downloaders list."""

_MULAN_FOLDER = (
    "https://raw.githubusercontent.com/tsoumakas/mulan/"
    "43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label"
)
_MULAN_FILES = {
    "bibtex": {
        "bibtex-test.arff": "a816f78a47a5b16b5b1ffd0700a00388ec7efd6ce57d694a0c0dd56fb8371241",
        "bibtex-train.arff": "d5e7ba5a1dcf9b08dbd159992b2687eb892514dcd2a14c565985f63ba0f2be90",
        "bibtex.xml": "fd61439c3fecd61e3a47d10e8078a1ca33ad9377fd8d5231ffd13854d907fd79",
    },
    "birds": {
        "birds-test.arff": "51ba6326d65ccdd7c755b6461280eb6d2769c7f59d8e12fd4250f91e6ca28326",
        "birds-train.arff": "8f215db6ee163149901e753977f631ba8bea0e0e8e1abc42b234414822f8ae36",
        "birds.xml": "7c76e574bd74358fa3c3751c9f26292b66df4cb390b0a59d5f0adb3cf19dfbfd",
    },
    "cal500": {
        "cal500.arff": "53ac2b8b94f895c0d8196f1d47f78a2be0a45354265761b1e1053525f803d165",
        "cal500.xml": "e3fb92b894569ad4b498e83086db29f7d31f03783e35d7c4575e9d6116e31f9c",
    },
    "corel5k": {
        "Corel5k-test-sparse.arff": "e8f8e9cd052c43ba7bdfdf99d242f461fc8c2a03163466d921e576887b51d8a7",
        "Corel5k-train-sparse.arff": "19eb253c447144bea74ffa86b4731a56022addae2ba7d0aab72ad07fdc02e9b3",
        "Corel5k.xml": "47f7e09d9d59f021905eb2e5a6ae6d4c66576e8cf5c70950d46a910c05ad4af2",
    },
    "emotions": {
        "emotions-test.arff": "6bb617925f7071a1d6dcd70421ddd3fe5624abab12a243673a925b3fc6f5557f",
        "emotions-train.arff": "bbe704106c79bb8fb99c1d1d2e9bde081d6a2daeb01f100862f11fd91a3c1f98",
        "emotions.xml": "dbce8e6ccbbb2fcbfd9e9edbb230d7ed12692c6e13f59fdbc0161fa9b6cf2dc0",
    },
    "enron": {
        "enron-test.arff": "83b0b2ab5bafc2f28ee0b54bcc1bc3b799d52633bf12fa458f14ddb8e5117250",
        "enron-train.arff": "8277921e066de3bdaeeb2e7c9d68888b89fc7347bbad9a729901be8a00d3cb48",
        "enron.xml": "ed40c92d7f613eed51714912cab10dddc4ce456262137d8fef230d44c7f4457b",
    },
    "flags": {
        "flags-test.arff": "09f6136fae47dcc2f0f491efd6401a11072cbfb0bfbb2666c63b35bb06aeeb16",
        "flags-train.arff": "1861cdab7f8baf1aef6fb6198f304465ddfd99b7f9a435337c604119522df3c5",
        "flags.xml": "7c9ed21a91b716b91f811323e20ee5a260ea2da62a5edcfeb1b91ec855a48f17",
    },
    "genbase": {
        "genbase-test.arff": "9ba2848d8adbd215373ea9395eeddd3f73aa1148aadf88bdb06eab3a940d6b23",
        "genbase-train.arff": "a069b00944c370089be52a18ee682ecc9d687fe4fffc718665f4fc4d804afada",
        "genbase.xml": "2f03784ffd4e48447f9827f4b0bbf8f79f87825c3f56330026a6e20aa89c7ef5",
    },
    "medical": {
        "medical-test.arff": "fce6796c2088cefe6ecf00bbefca4d02a31da449de8c6d6a2ffb793da2bae964",
        "medical-train.arff": "ae1de91f62fd121f38c4794fbc68c8c61712ebc0e8d91ff73de36166701881bf",
        "medical.xml": "0c59a884990aa7eb38a411d7a44bfc1c589110c69ee1a1e2b115c17bec43e520",
    },
    "scene": {
        "scene-test.arff": "ea38d20296b3ff7e220f477a3b802a9bcb2d768881fe6ee163efbc97ea527a42",
        "scene-train.arff": "b53ba93bdf412de922e3960389bcee24744fa3e872ce610511fc1d750888b64d",
        "scene.xml": "2ac0642dbad5e9d4280e5629ac9e5a8f64cb74ee7bf7e80c0118bc94c4904dde",
    },
    "yeast": {
        "yeast-test.arff": "4aaac102bff9669a765bf0b378602e5cc8c3b181048282e2f003117b496d552a",
        "yeast-train.arff": "e759dc991ff54694a4ff9c4314f3be0d6fd2b1994a4b563f57e416394c6aebbd",
        "yeast.xml": "1a4a8b87746109eaa5cd2c421c7204c67a2e21cd17acbdfd13da50730e57fc73",
    },
}
MULAN: Mapping[str, Publication] = {
    name: Publication(
        name=name,
        title=f"MULAN's {name}",
        page="https://github.com/tsoumakas/mulan",
        files=files,
        text=True,
        parent="mulan",
        downloads=tuple(f"{_MULAN_FOLDER}/{name}/{file}" for file in files),
    )
    for name, files in _MULAN_FILES.items()
}
