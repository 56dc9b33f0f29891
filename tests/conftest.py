import json
import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

from properlabels import plugins

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parents[1]


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a CUDA device")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROPERLABELS_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("PROPERLABELS_RESULTS", raising=False)
        yield


@pytest.fixture(autouse=True)
def no_plugin_outlives_its_test():
    yield
    plugins.activate(())


@pytest.fixture(scope="session")
def checkout():
    return ROOT


@pytest.fixture(scope="session")
def shared():
    """Reference material that cannot be redistributed, kept beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "reference").is_dir():
        pytest.skip("needs the reference material in a folder 'shared' beside the checkout")
    return folder


@pytest.fixture(scope="session")
def golden():
    """Values computed by other implementations, each of which is named beside its value."""
    return json.loads((ROOT / "tests" / "golden.json").read_text("utf-8"))


@pytest.fixture(scope="session")
def real_data(shared, tmp_path_factory):
    """The real data sets and samples, in their publishers' layouts. Do not write here."""
    given = os.environ.get("PROPERLABELS_DATA")
    if given and any(Path(given).glob(".unpacked*")):
        return Path(given)
    folder = tmp_path_factory.mktemp("data")
    subprocess.run(["bash", shared / "data" / "unpack", folder], check=True, capture_output=True)
    return folder
