"""The published generators give the published labels, on any machine and with no data set at hand."""

from dataclasses import replace

import numpy as np
import pytest

from properlabels import locations, records
from properlabels.data import classification
from properlabels.errors import DataError
from properlabels.experiments.soft_labels import generators, protocol, remake, world
from properlabels.training import mlp

SMALL = mlp.Recipe(hidden=(16,), epochs=2)


PUBLISHED = [
    (profile, path.stem)
    for profile in ("paper", "recovered")
    for path in sorted(locations.published_results().glob(f"soft-labels/{profile}/*.jsonl"))
]


@pytest.mark.parametrize(("profile", "dataset"), PUBLISHED)
def test_every_published_trial_comes_out_of_the_published_generator(profile, dataset):
    recipe, expected = protocol.profile(profile, dataset).generator, {}
    for record in records.load(locations.published_results(), "soft-labels*"):
        run = record.run
        if (
            run.dataset == dataset
            and "trial" in record.details
            and protocol.recipe(run.settings, "generator_") == recipe
        ):
            key = (run.data, run.seed, run.settings["train_size"], "hard_labels" not in run.settings)
            expected.setdefault(key, set()).add(record.details["trial"])
    assert expected
    (digest,) = {key[0] for key in expected}
    probs = generators.read(generators.find(recipe, name=dataset, data=digest))
    data = classification.Dataset(None, None, (), 10000 if dataset in protocol.IMAGES else 0)
    truth = world.World(data, probs, None)
    for (_, seed, size, sampled), trials in expected.items():
        assert trials == {world.draw(truth, seed, size, sampled=sampled).digest()}


def test_a_published_generator_is_never_trained_and_any_other_is_trained_on_the_cpu(monkeypatch, tmp_path):
    monkeypatch.setenv("PROPERLABELS_CACHE", str(tmp_path))
    digits, devices, train = classification.load("digits"), [], mlp.train
    monkeypatch.setattr(
        mlp, "train", lambda tasks, recipe, device="cpu": devices.append(device) or train(tasks, recipe)
    )
    published = world.generate(digits, protocol.PROFILES["quick"].generator, "cuda")
    assert not devices and published.generator_accuracy > 0.95
    asked_for_a_gpu = world.generate(digits, SMALL, "cuda:1")
    assert np.array_equal(asked_for_a_gpu.probs, world.generate(digits, SMALL).probs)
    assert devices == ["cpu"]


def test_remaking_publishes_once_and_notices_a_changed_or_damaged_file(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(locations, "published_results", lambda: tmp_path)
    monkeypatch.setitem(protocol.PROFILES, "quick", replace(protocol.PROFILES["quick"], generator=SMALL))
    assert [remake.main(["digits", *more]) for more in ([], ["--publish"], [])] == [1, 0, 0]
    digits, path = classification.load("digits"), generators.find(SMALL, name="digits")
    generators.write("digits", digits.digest, SMALL, np.nextafter(generators.read(path), 1))
    assert remake.main(["digits", "--publish"]) == 1
    assert "probabilities differ" in capsys.readouterr().out
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(DataError, match="is damaged"):
        world.generate(digits, SMALL)
