"""The interactive figures in their chapters. The numbers that a reader sees must be the library's."""

import re
from fractions import Fraction
from itertools import product
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_hex

from properlabels import calibration, softlabels
from properlabels.report.soft import theory as soft_theory
from properlabels.theory.cmll import numeric, witnesses
from properlabels.theory.soft import decompose, kl

CHAPTERS = {
    "simplex": "soft_theory_decomposition",
    "minimiser": "cmll_theory_properness",
    "noise-floor": "use_audit",
}
ROWS = """(root) => [...root.querySelectorAll("[data-row]")].map(
  (row) => [row.dataset.row, [...row.querySelectorAll("td")].map((cell) => cell.textContent)])"""


def number(text):
    return float(text.replace("−", "-").replace("∞", "inf").replace(",", ""))


class Figure:
    def __init__(self, page, site, name):
        page.goto((site / "notebooks" / f"{CHAPTERS[name]}.html").as_uri())
        page.evaluate("async () => { await MathJax.startup.promise; await document.fonts.ready; }")
        self.page, self.root = page, page.locator(f'[data-figure="{name}"]')

    def read(self):
        return {name: np.array([*map(number, cells)]) for name, cells in self.root.evaluate(ROWS)}

    def control(self, name):
        return self.root.locator(f'[name="{name}"], [data-handle="{name}"]')

    def value(self, name):
        return number(self.control(name).get_attribute("aria-valuetext"))

    def slide(self, name, position):
        self.control(name).fill(str(position))
        return self.value(name)

    def press(self, title):
        self.root.get_by_role("button", name=title).press("Enter")

    def centre(self, name):
        self.control(name).evaluate("(part) => part.scrollIntoView({block: 'center', behavior: 'instant'})")
        box = self.control(name).bounding_box()
        return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])

    def swipe(self, name, offset):
        start, session = self.centre(name), self.page.context.new_cdp_session(self.page)
        for kind, share in (("touchStart", 0), ("touchMove", 0.5), ("touchMove", 1), ("touchEnd", None)):
            points = [] if share is None else [dict(zip("xy", start + share * np.array(offset), strict=True))]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        return start


@pytest.fixture(scope="module")
def figures(site, window):
    """Each figure on a phone, opened once."""
    with window(phone=True) as first, window(phone=True) as second, window(phone=True) as third:
        pages = dict(zip(CHAPTERS, (first, second, third), strict=True))
        yield {name: Figure(page, site, name) for name, page in pages.items()}
        assert [page.faults for page in pages.values()] == [[], [], []]


@pytest.fixture
def simplex(figures):
    figures["simplex"].press("Reset")
    return figures["simplex"]


def checked(simplex):
    shown, weight = simplex.read(), simplex.value("weight")
    parts = decompose([shown["p"]], [0], [shown["A"]], weight)
    label = softlabels.mix([0], [shown["A"]], weight)[0]
    expected = {"q": label, "total": kl(shown["p"], label), "best": parts.best_weight}
    for name, value in (expected | {"bias": parts.bias, "variance": parts.variance}).items():
        assert shown[name] == pytest.approx(value, abs=5.1e-4), name
    return shown


def test_the_simplex_agrees_with_the_library_along_a_keyboard_walk(simplex):
    rng, seen = np.random.default_rng(0), set()
    for name in ["p", "A", "q"] * 5:
        key = rng.choice(["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"][: 2 if name == "q" else 4])
        for _ in range(rng.integers(1, 6)):
            simplex.control(name).press(key)
        seen.add(tuple(np.concatenate([*checked(simplex).values()])))
    assert len(seen) > 12


def test_the_simplex_at_its_edges(simplex):
    simplex.control("weight").press("Home")
    assert simplex.value("weight") == -0.25
    assert checked(simplex)["variance"] == np.inf
    simplex.control("weight").press("End")
    assert checked(simplex)["variance"] == np.inf
    simplex.press("Best weight")
    assert checked(simplex)["variance"] == 0
    simplex.press("T1OC hint")
    assert checked(simplex)["bias"] == np.inf


def test_the_bar_draws_bias_and_variance_to_one_scale(simplex):
    def widths():
        return simplex.root.locator(".bar, .bar span").evaluate_all(
            "(parts) => parts.map((part) => part.getBoundingClientRect().width)"
        )

    for weight, overflows in ((0.75, False), (0.99, True)):
        simplex.slide("weight", weight)
        shown, (bar, *parts) = checked(simplex), widths()
        sizes = np.concatenate([shown["bias"], shown["variance"]])
        assert (sizes.sum() > 1.5) == overflows
        assert np.array(parts) / bar == pytest.approx(sizes / max(1.5, sizes.sum()), abs=0.005)
    simplex.press("T1OC hint")
    bar, bias, variance = widths()
    assert (bias, variance) == pytest.approx((bar, 0), abs=0.5)


def test_the_simplex_has_the_colours_of_the_still_figure(simplex):
    def colour(selector):
        ink = simplex.root.locator(selector).first.evaluate("(part) => getComputedStyle(part).color")
        return to_hex([int(value) / 255 for value in re.findall(r"\d+", ink)])

    simplex.page.evaluate("document.documentElement.dataset.theme = 'light'")
    fig = soft_theory.direction_and_step(np.array([0.5, 0.4, 0.1]), np.array([0.2, 0.3, 0.5]), 0.75)
    plt.close(fig)
    _, p, hint, _, q = (to_hex(line.get_color()) for line in fig.axes[0].lines)
    assert [colour(f'[data-handle="{name}"]') for name in "pAq"] == [p, hint, q]
    areas = [to_hex(area.get_facecolor()[0]) for area in fig.axes[1].collections]
    assert [colour(f".bar span:nth-child({i})") for i in (1, 2)] == areas


@pytest.mark.parametrize("name", ["p", "A", "q"])
def test_a_point_follows_a_finger_and_the_page_stays_still(simplex, name):
    before = simplex.read()[name]
    start = simplex.swipe(name, (0, 30))
    assert checked(simplex)[name][0] < before[0] - 0.1
    box = simplex.control(name).bounding_box()
    assert box["y"] + box["height"] / 2 == pytest.approx(start[1] + 30, abs=3)


def test_a_point_dragged_out_by_the_mouse_stops_at_the_corner(simplex):
    mouse = simplex.page.mouse
    mouse.move(*simplex.centre("p"))
    mouse.down()
    mouse.move(1, 730)
    mouse.up()
    assert checked(simplex)["p"].tolist() == [0, 1, 0]


def test_a_figure_is_light_on_dark_in_dark_mode(simplex):
    simplex.page.evaluate("document.documentElement.dataset.theme = 'dark'")
    ink, paper = simplex.root.evaluate(
        "(root) => [getComputedStyle(root).color, getComputedStyle(root.parentElement).backgroundColor]"
    )
    assert min(map(int, re.findall(r"\d+", ink))) > 180
    assert paper == "rgba(0, 0, 0, 0)"


@pytest.mark.parametrize(("form", "squash"), [("printed", "sigmoid"), ("released", "tanh")])
def test_the_minimiser_is_the_librarys(figures, form, squash):
    figure = figures["minimiser"]
    figure.control("form").select_option(form)
    for correlation, position in product((0, 6, 16, 18), (0, 2, 7, 14)):
        tau = Fraction(round(24 * figure.slide("tau", correlation)), 24)
        weight = figure.slide("weight", position)
        population = witnesses.with_covariance(witnesses.THREE_INPUTS, (tau - Fraction(1, 12)) / 4)
        risk = numeric.LimitRisk(population, form=form, squash=squash)
        best, shown = risk.minimiser(weight), figure.read()
        table = np.array([shown[f"input{x}"] for x in (1, 2, 3)])
        assert table[:, ::2] == pytest.approx(risk.truth)
        assert table[:, 1::2] == pytest.approx(best, abs=6e-4), (tau, weight)
        assert shown["r"] == pytest.approx(risk.gaps(best) + float(tau), abs=1e-4)
        assert shown["risk"] == pytest.approx(risk.above_truth(best, weight), abs=1e-4)


@pytest.mark.parametrize(
    ("rows", "bins", "spread"), [(0, 7, "even"), (3, 4, "even"), (3, 4, "rare"), (6, 0, "even")]
)
def test_the_errors_and_their_floors_are_the_audits(figures, rows, bins, spread):
    figure = figures["noise-floor"]
    figure.control("spread").select_option(spread)
    rows, bins = figure.slide("rows", rows), figure.slide("bins", bins)
    before = figure.root.evaluate("(root) => root.sample")
    figure.press("Draw new labels")
    sample, shown = figure.root.evaluate("(root) => root.sample"), figure.read()
    assert len(sample["probs"]) == rows
    assert sample["probs"] == before["probs"] and sample["labels"] != before["labels"]
    scores = calibration.audit(sample["probs"], sample["labels"], int(bins), resamples=2000).pooled
    errors = (scores.ece, scores.ace, scores.mce)
    assert shown["sample"] == pytest.approx([error.value for error in errors], abs=5.1e-5)
    # Both floors are simulated. The figure's has a standard error of up to 3%.
    assert shown["floor"] == pytest.approx([error.floor for error in errors], rel=0.1)


def test_the_floor_moves_as_its_chapter_says(figures):
    figure = figures["noise-floor"]

    def floor(rows, bins, spread="even"):
        figure.control("spread").select_option(spread)
        figure.slide("rows", rows), figure.slide("bins", bins)
        return figure.read()["floor"]

    assert floor(5, 2)[0] / floor(3, 2)[0] == pytest.approx(1 / 2, rel=0.15)  # 2,000 rows against 500
    assert floor(3, 5)[0] / floor(3, 2)[0] == pytest.approx(2, rel=0.15)  # 20 bins against 5
    assert (floor(3, 4, "rare") > floor(3, 4)).tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("name", "slider"),
    [
        ("simplex", "weight"),
        ("minimiser", "weight"),
        ("minimiser", "tau"),
        ("noise-floor", "rows"),
        ("noise-floor", "bins"),
    ],
)
def test_each_slider_redraws_by_keyboard_and_by_touch(figures, name, slider):
    figure = figures[name]
    if name == "minimiser":
        figure.slide("weight", 14), figure.slide("tau", 6)
    drawing, address = figure.root.locator("svg"), figure.page.url
    figure.control(slider).press("Home")
    pictures, values = [drawing.inner_html()], [figure.value(slider)]
    for move in (lambda: figure.control(slider).press("ArrowRight"), lambda: figure.control(slider).tap()):
        move()
        pictures.append(drawing.inner_html())
        values.append(figure.value(slider))
    assert values[0] < values[1] < values[2]
    assert len(set(pictures)) == 3
    assert figure.page.url == address  # the theme turns the page on an arrow key outside a control


def test_after_back_the_controls_agree_with_the_picture(site, window):
    with window() as page:
        figure = Figure(page, site, "noise-floor")
        rows = [figure.value("rows"), figure.slide("rows", 0)]
        figure.control("spread").select_option("rare")
        page.goto((site / "index.html").as_uri())
        page.go_back()
        page.wait_for_selector("html[data-fitted]", state="attached")
        probs = figure.root.evaluate("(root) => root.sample.probs")
        moved = figure.control("rows").input_value() == "0"
        assert len(probs) == figure.value("rows") == rows[moved]
        assert (np.median(probs) < 0.1) == (figure.control("spread").input_value() == "rare")


@pytest.mark.parametrize("name", CHAPTERS)
def test_each_figure_downloads_as_it_is_drawn(figures, name):
    figure = figures[name]
    with figure.page.expect_download() as started:
        figure.press("Download SVG")
    circles = ElementTree.parse(started.value.path()).findall(".//{*}circle")
    assert len(circles) == figure.root.locator("svg circle").count() > 0
    assert all("fill: " in circle.get("style") for circle in circles)
