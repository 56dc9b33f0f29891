"""Train label generators again, and compare each with its published output.

    python -m properlabels.experiments.soft_labels.remake pendigits letter

The status is 1 if one differs in any bit. With ``--publish``, a generator that has no file yet gets one.
"""

import argparse
from collections.abc import Sequence

import numpy as np

from properlabels.data import classification
from properlabels.errors import ProperLabelsError
from properlabels.experiments.soft_labels import generators, protocol, world


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", nargs="+", choices=classification.SOURCES, metavar="DATASET")
    parser.add_argument("--publish", action="store_true", help="write the files that are missing")
    parser.add_argument("--profile", choices=("paper", "recovered"), default="paper")
    args = parser.parse_args(argv)
    try:
        agreements = [_remake(name, args.profile, args.publish) for name in args.datasets]
    except ProperLabelsError as error:
        parser.error(str(error))
    return 0 if all(agreements) else 1


def _remake(name: str, profile: str, publish: bool) -> bool:
    """Train one generator, print how it compares, and return whether the published file now equals it."""
    data = classification.load(name)
    recipe = protocol.profile("quick" if name == "digits" else profile, name).generator
    fresh, path = world.train_generator(data, recipe), generators.find(recipe, data=data.digest)
    if path is None:
        outcome = f"wrote {generators.write(name, data.digest, recipe, fresh)}" if publish else "no file"
        print(f"{name}: {outcome}")
        return publish
    published = generators.read(path)
    if np.array_equal(fresh, published):
        print(f"{name}: equal in every bit")
        return True
    other_class = np.sum(fresh.argmax(axis=1) != published.argmax(axis=1))
    print(
        f"{name}: probabilities differ by up to {np.abs(fresh - published).max():.1e}, and {other_class} of "
        f"{len(fresh)} rows have another most probable class"
    )
    return False


if __name__ == "__main__":
    raise SystemExit(main())
