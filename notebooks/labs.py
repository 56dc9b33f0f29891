# %% [markdown]
# # Four labs
#
# In these labs you find the book's main results yourself. Each is a notebook for a 90-minute class, or for an evening
# alone. You fill gaps in the code, a check under each gap tells you whether it looks right, and written questions ask what
# the results mean.
#
# **You need** some Python and a first course in probability. You need not have read the papers or the book. The labs can be done
# in any order, and use neither this book's library nor torch.
#
# **In your browser,** there is nothing to install. A lab opens in JupyterLite, which fetches Python and its packages: some tens of
# megabytes, the first time. Your work is saved as you type, but only in that browser, and not in a private window. To keep it or hand it
# in, choose *File*, then *Download*.
#
# **On a laptop,** the labs run offline. Download one, and install the packages NumPy, SciPy, SymPy, scikit-learn and Matplotlib, with
# JupyterLab to open it:
#
# <!-- not run: installs packages and starts a server -->
# ```sh
# pip install jupyterlab numpy scipy sympy scikit-learn matplotlib
# jupyter lab
# ```
#
# Do a lab before you read its chapters, which give some of the answers away. If you teach, see
# {ref}`For instructors <labs-for-instructors>`.

# %% tags=["remove-input"]
import base64

from IPython.display import HTML, display

from properlabels.labs import handouts, masters, site
from properlabels.report import show

labs = {script.stem.split("_")[0]: masters.read(script) for script in masters.scripts()}
for name, lab in labs.items():
    show.values(
        **{
            f"{name}_exercises": len(lab.having("check")),
            f"{name}_questions": len(lab.having("written")),
            f"{name}_points": int(lab.total),
        }
    )


def offer(name):
    """A link that holds the student copy itself, so that it works offline. The site adds one to JupyterLite."""
    if not masters.has_nbgrader():
        show.say("The download needs the `labs` extra. Make the notebook with `properlabels labs build`.")
        return
    lab = labs[name]
    data = base64.b64encode(handouts.as_bytes(handouts.student(lab, 0))).decode()
    link = f'<a download="{lab.name}.ipynb" href="data:application/x-ipynb+json;base64,{data}">'
    opens = f' data-opens="../{site.IN_BOOK}/{site.address(lab)}"' if site.can_build() else ""
    display(HTML(f'<p class="lab-links"{opens}>{link}Download {lab.name}.ipynb</a></p>'))


# %% [markdown]
# ## 1. The bias and variance of a soft label
#
# An annotator says "this is a 3, and if not, probably an 8". The first half is the *hard label*, and the second is a
# *hint*. A *soft label* blends the two into a probability for each class, with a weight that says how much goes to the hard
# label. Its error has two parts: the *variance*, which a better weight removes, and the *bias*, which only a better hint
# can reduce.
#
# You derive the best weight with sympy, a library for exact algebra. You find out when that weight is negative, and prove
# with your own functions that the two parts add up. There are {{ lab1_exercises }} exercises and {{ lab1_questions }}
# written questions, for {{ lab1_points }} points. Afterwards, read {doc}`soft_theory_decomposition`.

# %% tags=["remove-input"]
offer("lab1")

# %% [markdown]
# ## 2. Training with runner-up labels
#
# Is an annotator's second choice, the *runner-up*, worth asking for? You train a linear classifier on small images of
# digits, with a model standing in for the annotator. You build the soft labels, and write the loss and its gradient.
#
# Then you compare them with hard labels, and with *label smoothing*, which spreads the same amount of doubt evenly over the
# other classes. Last, you find the weight below which training aims at the wrong class. There are {{ lab2_exercises }}
# exercises and {{ lab2_questions }} written questions, for {{ lab2_points }} points. Afterwards, read
# {doc}`soft_theory_weight` and {doc}`soft_labels_live`.

# %% tags=["remove-input"]
offer("lab2")

# %% [markdown]
# ## 3. Measuring calibration
#
# A model is *calibrated* if the things to which it gives 70% happen 70% of the time. You build a *reliability diagram*,
# which plots how often things happened against the probability that they were given, and three numbers that summarise it.
#
# On constructed data, you test two ways in which those numbers can mislead: pooling several labels into one diagram, and
# measuring on few rows. You finish by mending an overconfident model. There are {{ lab3_exercises }} exercises and
# {{ lab3_questions }} written questions, for {{ lab3_points }} points. Afterwards, read {doc}`use_audit`.

# %% tags=["remove-input"]
offer("lab3")

# %% [markdown]
# ## 4. Breaking and repairing CMLL
#
# The correlated multi-label loss, CMLL, is for inputs that can have several labels at once. It adds a penalty to
# cross-entropy when the predictions are not as correlated as the labels. Its paper claims that it is *strictly proper*: the
# true probabilities, and nothing else, give the lowest expected loss.
#
# You test that claim in a constructed world of three inputs. You look for predictions that beat the truth, first by hand and
# then for any size of the penalty. Then you build a loss that models dependence and leaves the probabilities true. The
# routine code is given. There are {{ lab4_exercises }} exercises and {{ lab4_questions }} written questions, for
# {{ lab4_points }} points. Afterwards, read {doc}`cmll_theory_properness` and {doc}`cmll_theory_repair`.

# %% tags=["remove-input"]
offer("lab4")

# %% [markdown]
# <!-- anchor: labs-for-instructors -->
# ## For instructors
#
# The labs above use seed 0. {doc}`The guide to teaching </docs/teaching>` shows how to give your class its own numbers and site, grade its
# notebooks, and hand back marks and feedback. The solutions are public in the book's source, so vary the labs if the marks count.
# The 90 minutes are an estimate, not yet tried on a class.
