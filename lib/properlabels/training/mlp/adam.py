"""The constants of Adam's steps, for the trainers that take those steps themselves."""

import numpy as np

from properlabels.training.mlp.network import BETAS, EPSILON, Floats, Recipe

#: The columns of `schedule`. FLOOR is Adam's epsilon, and the two steps are 1 - beta.
RATE, FLOOR, DECAY, MEAN_STEP, SQUARE_STEP = range(5)


def schedule(steps: int, rate: Floats | float, decay: float) -> Floats:
    """Adam's constants, a row a step, with the bias corrections folded into the rate and epsilon."""
    beta1, beta2 = BETAS
    count = np.arange(1, steps + 1)
    root = np.sqrt(1 - beta2**count)
    rates = -rate * root / (1 - beta1**count)
    return np.column_stack(np.broadcast_arrays(rates, EPSILON * root, decay, 1 - beta1, 1 - beta2))


def of_recipe(recipe: Recipe, batches: int) -> Floats:
    """The ``schedule`` of a whole training, with this many batches in each epoch."""
    return schedule(recipe.epochs * batches, np.repeat(recipe.rates(), batches), recipe.weight_decay)
