"""What the four labs' checks accept and refuse. Most cases run in this process, which is far quicker."""

import ast
import builtins
import dataclasses
import json
import re

import matplotlib.pyplot as plt
import pytest

from properlabels.labs import handouts
from properlabels.labs.marking import _exercises
from properlabels.labs.marking._checker import Checker
from properlabels.labs.marking._process import Conditions
from properlabels.labs.submissions import _notebooks, _work

# For each exercise, slips that a student might make: a piece of the model answer, and what replaces it.
SLIPS = [
    ("lab1", "kl", "true * sp.log(true / said)", "said * sp.log(said / true)"),
    ("lab1", "kl", " if true != 0", ""),
    ("lab1", "kl", "sp.log(true / said)", "np.log(float(true / said))"),
    ("lab1", "line", "weight * int(j == y) + (1 - weight) *", "(1 - weight) * int(j == y) + weight *"),
    (
        "lab1",
        "line",
        "weight * int(j == y) + (1 - weight) * share",
        "weight if j == y else (1 - weight) * share",
    ),
    ("lab1", "line", "if j != y", "if j != 0"),
    ("lab1", "weights", "sp.solve(sp.diff(coin, lam), lam)[0]", "s - a"),
    ("lab1", "weights", "sp.solve(mass_on_label, lam)[0]", "0"),
    ("lab1", "split", "(1 - p[y]) * kl", "kl"),
    ("lab1", "split", "kl([p[y], 1 - p[y]], [said, 1 - said])", "kl(p, soft_label(y, hint, weight)) - bias"),
    ("lab1", "design", "prime(truth, label)", "proportions(1, 1, 1)"),
    ("lab1", "design", "s: truth[label]", "s: 0"),
    ("lab2", "hint", "[rows, labels]", "[rows, probs.argmax(axis=1)]"),
    ("lab2", "hint", "= 1 / k", "= 1"),
    ("lab2", "hint", "probs.copy()", "probs"),
    ("lab2", "mix", "    # BEGIN SOLUTION", "    weight = 1 - weight"),
    ("lab2", "loss", ".sum(axis=1).mean()", ".sum()"),
    ("lab2", "loss", "logits.max(axis=1, keepdims=True)", "logits.max()"),
    ("lab2", "gradient", " / len(images)", ""),
    ("lab2", "gradient", "- soft)", "- np.eye(soft.shape[1])[soft.argmax(axis=1)])"),
    ("lab2", "mean", "return p @", "return np.full(len(p), 1 / len(p)) @"),
    ("lab2", "mean", "every_label, k)", "every_label, 1)"),
    ("lab2", "misled", "!=", "=="),
    ("lab3", "bins", '"left"', '"right"'),
    (
        "lab3",
        "bins",
        'np.searchsorted(inner_edges, probs, side="left")',
        "np.ceil(probs * bins).astype(int) - 1",
    ),
    ("lab3", "reliability", "counts, np.nan)", "counts, 1)"),
    ("lab3", "errors", "np.abs(confidence - frequency)", "(frequency - confidence)"),
    ("lab3", "errors", "gaps.mean()", "gaps.sum() / len(counts)"),
    ("lab3", "averages", "np.mean(each_label)", "np.max(each_label)"),
    ("lab3", "averages", "outcomes.ravel(), bins)", "outcomes.ravel())"),
    ("lab3", "floor", "< probs", "< probs.mean()"),
    ("lab3", "floor", "outcomes, bins)", "outcomes)"),
    ("lab3", "floor", "(draws, len", "(1, len"),
    ("lab3", "floor", "np.mean(", "np.median("),
    ("lab3", "floor", "np.mean(", "np.max("),
    ("lab3", "floor", "ece(probs, outcomes, bins)", "errors(*reliability(probs, outcomes, bins))[2]"),
    (
        "lab3",
        "floor",
        "rng.random((draws, len(probs)))",
        "np.random.default_rng().random((draws, len(probs)))",
    ),
    ("lab3", "temperature", "logits / temperature", "logits * temperature"),
    (
        "lab3",
        "temperature",
        "np.logaddexp(0, (1 - 2 * outcomes) * logits / temperature)",
        "((sigmoid(logits / temperature) - outcomes) ** 2)",
    ),
    ("lab3", "mend", "[2000:, 0]", "[:2000, 0]"),
    ("lab3", "mend", "[:2000, 0]", "[:, 0]"),
    ("lab4", "loss", "mismatch += ", "mismatch = "),
    ("lab4", "loss", "abs(r - tau)", "(r - tau) ** 2"),
    ("lab4", "loss", "abs(", "("),
    ("lab4", "tau", "np.prod(rates * (1 - rates))", "rho.var(axis=0).prod()"),
    ("lab4", "tau", "np.prod(rates * (1 - rates))", "1 / 16"),
    ("lab4", "risk", "label_correlation(rho)", "correlation(*rho.T)"),
    ("lab4", "rival", "+= 0.15", "+= 0.01"),
    ("lab4", "break", "0.05 / 2 ** np.arange(30)", "[0.02]"),
    ("lab4", "break", "return probs", "return rho"),
    ("lab4", "table", "c - t], [a - t", "a - t], [c - t"),
    ("lab4", "repair", ".mean() / 2", ".sum() / 2"),
    ("lab4", "repair", "pair_table(a, c, theta)", "pair_table(a, c, 0)"),
]
# Slips that swap two things. A check whose example is symmetric would let them pass until marking.
SWAPS = [
    ("lab1", "line", "weight * int(j == y) + (1 - weight) *", "(1 - weight) * int(j == y) + weight *"),
    ("lab1", "line", "if j != y", "if j != 0"),
    ("lab2", "hint", "[rows, labels]", "[rows, probs.argmax(axis=1)]"),
    ("lab2", "mix", "    # BEGIN SOLUTION", "    weight = 1 - weight"),
    ("lab2", "loss", "(soft * log_probs)", "(soft[:, ::-1] * log_probs)"),
    ("lab2", "loss", ".sum(axis=1).mean()", ".sum(axis=0).mean()"),
    ("lab2", "gradient", " / len(images)", ""),
    ("lab2", "misled", "!=", "=="),
    ("lab2", "misled", "0.45", "0.55"),
    ("lab3", "errors", "np.abs(confidence - frequency)", "(frequency - confidence)"),
    ("lab3", "errors", "np.abs(confidence - frequency)", "(confidence - frequency)"),
    ("lab3", "averages", "np.mean(each_label)", "np.max(each_label)"),
    ("lab3", "floor", "< probs", "> probs"),
    ("lab4", "loss", "abs(r - tau)", "r - tau"),
    ("lab4", "loss", "abs(r - tau)", "tau - r"),
    ("lab4", "tau", "rho[:, 0] * rho[:, 1]", "rho[:, 0] * rho[:, 0]"),
    ("lab4", "risk", "cross_entropy(probs, rho)", "cross_entropy(rho, probs)"),
    ("lab4", "table", "c - t], [a - t", "a - t], [c - t"),
    ("lab4", "repair", "np.log(predicted)", "np.log(predicted.swapaxes(1, 2))"),
]
NAMES = ["lab1", "lab2", "lab3", "lab4"]


def only_shows(cell):
    """Whether it is one of the lab's own cells, and no answer or check needs it. Some of these are slow."""
    return cell.role == "given" and not re.search("^(x|lam|batch_inputs) =", cell.source, re.MULTILINE)


def run_solved(lab, seed):
    """Run the model answers and their checks."""
    names = {}
    for cell, node in zip(lab.cells, handouts.solved(lab, seed).cells, strict=True):
        if cell.is_code and not only_shows(cell):
            exec(node.source, dict(names) if cell.role == "check" else names)
    return names


def passes(lab, seed, exercise, answer, solved, hidden=True):
    """Whether one answer passes its check, when all other answers are right."""
    names = dict(solved[lab.name, seed])
    check = next(cell.source for cell in lab.having("check") if cell.name == exercise)
    try:
        exec(answer, names)
        exec(check if hidden else check.partition("# BEGIN HIDDEN TESTS")[0], names)
    except (AssertionError, ValueError, NotImplementedError):
        return False
    return True


@pytest.fixture(scope="module")
def solved(labs):
    return {(lab.name, seed): run_solved(lab, seed) for lab in labs.values() for seed in (0, 2031)}


@pytest.fixture(scope="module")
def checker():
    return Checker(Conditions(None, 300))


@pytest.fixture
def mark(inline, checker):
    """Mark a notebook in this process, without the lab's slow cells."""

    def run(lab, notebook, seed):
        work = _work.sort_cells(_notebooks.read(json.dumps(notebook).encode(), [lab])[1], lab)
        assert not work.accidents
        steps = [step for step in work.steps if not (step.cell and only_shows(step.cell))]
        quick = dataclasses.replace(lab, cells=tuple(cell for cell in lab.cells if not only_shows(cell)))
        return _exercises.mark(dataclasses.replace(work, steps=steps), quick, seed, checker)

    return run


def test_a_missing_abs_costs_one_exercise(labs, filled, hand_in, grade, tmp_path):
    """This and the next test use real processes, in the sandbox."""
    errors = next(cell.source for cell in labs["lab3"].having("answer") if cell.name == "errors")
    notebook = filled(labs["lab3"], 7, errors=errors.replace("np.abs", ""))
    (row,) = grade(hand_in(tmp_path / "class", {"s001.ipynb": notebook}), "--seed", 7, "--timeout", 300)
    assert (row["status"], row["score"], row["out_of"]) == ("model answer", "10", "12")
    assert re.fullmatch(
        r"[^|]*\| Exercise 3 \(errors\), 0 of 2: A result is negative\.[^|]*", row["feedback"]
    )


def test_lab_4_as_released_without_its_scaffold_earns_full_marks(released, hand_in, grade, tmp_path):
    files = {"s001.ipynb": (released / "lab4_cmll_answered.ipynb").read_bytes()}
    (row,) = grade(hand_in(tmp_path / "class", files), "--seed", 2031, "--timeout", 300)
    assert row["status"] in {"graded", "model answer"} and row["score"] == "12"


@pytest.mark.parametrize("name", NAMES)
def test_a_released_handout_has_the_cells_and_points_of_today_s(labs, released, name):
    raw = (released / f"{labs[name].name}.ipynb").read_bytes()
    marks = [cell["metadata"]["nbgrader"] for cell in json.loads(raw)["cells"]]
    assert [(one["grade_id"], one.get("points", 0)) for one in marks] == [
        (cell.id, cell.points) for cell in labs[name].cells
    ]
    lab, cells = _notebooks.read(raw.replace(b"SEED = 2031", b"SEED = 4294967295"), list(labs.values()))
    work = _work.sort_cells(cells, lab)
    assert work.untouched == {*lab.having("answer"), *lab.having("written")}
    assert not (work.accidents or work.other_text or any(work.answers.values()))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("handout", "first_wrong", "seed"), [("current", 0, 31), ("released", 1, 2031)])
@pytest.mark.parametrize("name", NAMES)
def test_slips_cost_only_their_own_exercises(labs, filled, released, mark, name, handout, first_wrong, seed):
    """Every other exercise has a slip."""
    lab = labs[name]
    notebook = (
        filled(lab, seed)
        if handout == "current"
        else json.loads((released / f"{lab.name}.ipynb").read_bytes())
    )
    wrong = lab.having("answer")[first_wrong::2]
    for node, cell in zip(notebook["cells"], lab.cells, strict=True):
        if cell.role == "answer":
            slip = next(slip[2:] for slip in SLIPS if slip[:2] == (name, cell.name))
            node["source"] = cell.source.replace(*slip) if cell in wrong else cell.source
    marks = mark(lab, notebook, seed)
    assert list(marks.lost) == [cell.name for cell in wrong]
    assert not any(reason for _, reason in marks.accidents)


@pytest.mark.parametrize("name", NAMES)
def test_model_answers_earn_full_marks_beside_variables_that_hide_builtins(labs, filled, mark, name):
    """The variables are those that the checks use and the model answers do not."""
    lab = labs[name]
    checks, others = (
        set(
            re.findall(
                r"(?<![\w.])\w+(?=\()", " ".join(cell.source for cell in lab.cells if cell.role in roles)
            )
        )
        for roles in ({"check"}, {"setup", "given", "answer"})
    )
    hidden = (checks - others) & set(dir(builtins)) | {"sorted"}
    notebook = filled(lab, 31)
    notebook["cells"].insert(2, {"cell_type": "code", "source": " = ".join([*hidden, "0.5"])})
    assert dataclasses.astuple(mark(lab, notebook, 31)) == (lab.points("check"), {}, [])


@pytest.mark.parametrize(
    ("exercise", "right", "wrong", "words"),
    [
        (
            "weights",
            "sp.diff(coin, lam), lam)[0]",
            "sp.diff(coin, lam), lam)",
            "best_weight is a list, and should be an expression with symbols. If the hint gives y nothing",
        ),
        (
            "design",
            "s: truth[label], ",
            "",
            "confident_weight is an expression with symbols, and should be a number.",
        ),
        (
            "kl",
            "true / said",
            "true / said / x",
            "The last call returned an expression with symbols. Check the example",
        ),
        ("line", "    return [share /", "    [share /", "Check prime on the example"),
    ],
)
def test_a_wrong_sympy_answer_is_explained_in_words(labs, filled, mark, exercise, right, wrong, words):
    answer = next(cell.source for cell in labs["lab1"].having("answer") if cell.name == exercise)
    marks = mark(labs["lab1"], filled(labs["lab1"], 31, **{exercise: answer.replace(right, wrong)}), 31)
    assert list(marks.lost) == [exercise] and not marks.accidents
    assert words in marks.lost[exercise] and "Error" not in marks.lost[exercise]


@pytest.mark.parametrize("name", NAMES)
def test_model_answers_pass_and_blanks_fail(labs, solved, name):
    lab = labs[name]
    blanks = {node.id: node.source for node in handouts.student(lab, 0).cells}
    for answer in lab.having("answer"):
        assert passes(lab, 0, answer.name, answer.source, solved), answer.id
        assert not passes(lab, 0, answer.name, blanks[answer.id], solved), answer.id


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("name", "exercise", "right", "wrong"), SLIPS)
def test_a_plausible_slip_fails(labs, solved, name, exercise, right, wrong):
    answer = next(cell.source for cell in labs[name].having("answer") if cell.name == exercise)
    assert right in answer
    assert not passes(labs[name], 0, exercise, answer.replace(right, wrong), solved)


@pytest.mark.parametrize(("name", "exercise", "right", "wrong"), SWAPS)
def test_the_visible_check_catches_a_swap(labs, solved, name, exercise, right, wrong):
    answer = next(cell.source for cell in labs[name].having("answer") if cell.name == exercise)
    assert right in answer
    assert not passes(labs[name], 0, exercise, answer.replace(right, wrong), solved, hidden=False)


def test_lab_4_asks_for_less_code_than_the_others(labs):
    def gaps(lab):
        regions = re.findall(
            r"BEGIN SOLUTION\n(.*?) *# END", "".join(cell.source for cell in lab.cells), re.DOTALL
        )
        return [len(region.splitlines()) for region in regions]

    assert max(gaps(labs["lab4"])) <= 3
    assert min(labs, key=lambda name: sum(gaps(labs[name]))) == "lab4"


def test_every_exercise_has_a_slip(labs):
    exercises = {(name, cell.name) for name, lab in labs.items() for cell in lab.having("answer")}
    assert exercises == {slip[:2] for slip in SLIPS}


@pytest.mark.parametrize(
    ("name", "exercise", "values"),
    [
        ("lab1", "design", ["confident_weight", "perfect_hint"]),
        ("lab2", "misled", ["misled"]),
        ("lab3", "mend", ["temperature", "mended_ece"]),
        ("lab4", "rival", ["rival"]),
    ],
)
def test_numbers_from_another_class_fail(labs, solved, name, exercise, values):
    lab = labs[name]
    borrowed = {value: solved[lab.name, 2031][value] for value in values}
    assert passes(lab, 2031, exercise, "", solved)
    assert not passes(lab, 0, exercise, "", {(lab.name, 0): solved[lab.name, 0] | borrowed})


@pytest.mark.parametrize("name", NAMES)
def test_the_lab_s_own_cells_run_on_the_model_answers(labs, solved, name, monkeypatch):
    """Marking passes over their errors, which are usually the student's."""
    shown = []
    monkeypatch.setattr(plt, "show", lambda: (shown.append(plt.gca().has_data()), plt.close("all")))
    names = dict(solved[labs[name].name, 0])
    for cell in labs[name].having("given"):
        exec(cell.source, names)
    assert shown and all(shown)
    if name == "lab1":
        assert eval("sp.cancel(sp.together(gap))", names) == 0


@pytest.mark.parametrize("name", NAMES)
def test_the_text_agrees_with_the_marking(labs, name):
    lab = labs[name]
    text = "\n".join(cell.source for cell in lab.having("text"))
    assert "**Objectives.**" in text and "**Prerequisites.**" in text
    assert sum(map(int, re.findall(r"^\| \d\. .* \| (\d+) \|$", text, re.MULTILINE))) == 90
    for title, role in (("Exercise", "check"), ("Written question", "written")):
        stated = re.findall(rf"\*\*{title} (\d+) \((\d+) points?\)", text)
        assert stated == [(str(n), str(cell.points)) for n, cell in enumerate(lab.having(role), start=1)]
    assert text.count("*Rubric.*") == len(lab.having("written"))
    nodes = [node for cell in lab.having("check") for node in ast.walk(ast.parse(cell.source))]
    assert all(node.msg for node in nodes if isinstance(node, ast.Assert)), "Feedback needs a message."
