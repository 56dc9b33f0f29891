"""Leave out the lab's own cells that only show results, as no mark depends on them.

Such a cell may call an answer thousands of times. A plain, right answer would then run out of time in it.
"""

import re
import symtable
from collections.abc import Sequence


def needed(cells: Sequence[tuple[str, str]]) -> list[bool]:
    """Whether each cell has to run, given the role and the source of all of them in order.

    A "given" cell need not if it draws a figure or follows the last check, and no later cell mentions a name
    that it sets.
    """
    verdicts: list[bool] = []
    mentioned: set[str] = set()
    check_follows = False
    for role, source in reversed(cells):
        check_follows |= role == "check"
        is_display = role == "given" and ("plt.show()" in source or not check_follows)
        verdicts.append(not is_display or _sets_any(source, mentioned))
        if verdicts[-1]:
            mentioned |= set(re.findall(r"\w+", source))
    return verdicts[::-1]


def _sets_any(source: str, names: set[str]) -> bool:
    try:
        symbols = symtable.symtable(source, "<lab>", "exec").get_symbols()
    except SyntaxError:  # such as a command of IPython's, which could set anything
        return True
    return any(
        symbol.get_name() in names for symbol in symbols if symbol.is_assigned() or symbol.is_imported()
    )
