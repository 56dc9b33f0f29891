import matplotlib.pyplot as plt
import numpy as np
import pytest

from properlabels.claims.soft.theory import CLAIMS
from properlabels.errors import InputError
from properlabels.report.soft import simplex
from properlabels.report.soft import theory as soft_theory
from properlabels.report.theory import checks

P, A = np.array([0.5, 0.4, 0.1]), np.array([0.2, 0.3, 0.5])


def is_straight(points):
    return np.linalg.matrix_rank(points - points[:, :1], tol=1e-9) == 1


def test_each_geodesic_is_straight_in_its_own_coordinates_only():
    mixture, exponential = simplex.mixture_path(P, A), simplex.exponential_path(P, A)
    assert is_straight(simplex.project(mixture)) and not is_straight(simplex.log_ratios(mixture))
    assert is_straight(simplex.log_ratios(exponential)) and not is_straight(simplex.project(exponential))


def test_figure_4_draws_soft_labels_that_are_straight_in_both():
    fig = soft_theory.geodesics(P, A, 0.75)
    assert [is_straight(ax.lines[0].get_xydata().T) for ax in fig.axes] == [True, True]
    plt.close(fig)


def test_figure_2_marks_the_minimum_of_its_curve():
    fig = soft_theory.direction_and_step(P, A, 0.75)
    curve, best, _ = (line.get_xydata() for line in fig.axes[1].lines)
    plt.close(fig)
    np.testing.assert_allclose(best[0], curve[curve[:, 1].argmin()], atol=0.005)
    assert best[0, 0] == pytest.approx(3 / 8)


def test_a_mistyped_chapter_is_named():
    with pytest.raises(InputError, match="Did you mean 'soft_theory_risk'"):
        checks(CLAIMS, "soft_theory_risks")
