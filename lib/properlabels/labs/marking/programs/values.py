"""How values travel between a check and a student's code, which run in different processes.

A check's arguments are pickled. Unpickling can run any code, so results come back as JSON instead, and are
rebuilt from a fixed list of types: numbers, text, containers, NumPy arrays and sympy expressions. Any other
object, such as a function, stays where it is, and the check gets a handle by which to call it.
"""

import copy
import re
import sys
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from numbers import Complex, Integral, Real
from pickle import loads
from typing import Any

from numpy import asarray, empty, frombuffer, generic, ndarray
from numpy.random import Generator

from . import LONGEST, Message

_KEPT: dict[int, Any] = {}  # the objects that were sent as handles
_CONTAINERS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set}


class Text(str):
    """A student's string, which sympy refuses to read. It would evaluate a plain one as Python code."""

    def _sympy_(self) -> None:
        raise TypeError("text is not an expression")


def answer(question: Message, names: Mapping[str, Any]) -> Message:
    """Do what a check asks of the code under test: get one of its ``names``, or make a call.

    The answer to a call also has the new contents of each argument that was changed in place.
    """
    if "get" in question:
        return {"value": encode(names[question["get"]])} if question["get"] in names else {}
    function, args, kwargs = loads(b64decode(question["call"]))
    arguments = [*args, *kwargs.values()]
    before = [_contents(argument) for argument in arguments]
    value = encode(function(*args, **kwargs))
    after = enumerate(_contents(argument) for argument in arguments)
    return {"value": value, "changed": [[place, now] for place, now in after if now != before[place]]}


def kept(handle: int) -> Any:
    """The object behind a handle."""
    return _KEPT[handle]


def encode(value: Any) -> Any:
    """A value as JSON: a plain number, None, or a list that starts with the name of a type."""
    sympy = sys.modules.get("sympy")
    if value is None or type(value) in {bool, int, float}:
        return value
    if isinstance(value, str):
        return ["text", str(value)]
    if sympy and isinstance(value, sympy.Basic | sympy.MatrixBase):
        return _encode_sympy(sympy.sympify(value), sympy)
    if isinstance(value, ndarray | generic) or hasattr(type(value), "__array__"):
        return _encode_array(value)
    if isinstance(value, Fraction):
        return ["fraction", value.numerator, value.denominator]
    if isinstance(value, Real | Decimal):
        return int(value) if isinstance(value, Integral) else float(value)
    if isinstance(value, Complex):
        return ["complex", float(value.real), float(value.imag)]
    if isinstance(value, dict):
        return ["dict", *(encode(item) for item in value.items())]
    for name, kinds in (("list", list | range), ("tuple", tuple), ("set", set | frozenset)):
        if isinstance(value, kinds):
            return [name, *map(encode, value)]
    _KEPT[id(value)] = value
    return ["handle", id(value)]


def decode(data: Any, from_handle: Callable[[int], Any]) -> Any:
    """Rebuild what ``encode`` made. The ``data`` may be forged, and raises some error if it is malformed."""
    if data is None or type(data) in {bool, int, float}:
        return data
    kind, *parts = data
    if kind == "text":
        return Text(*parts)
    if kind == "array":
        dtype, shape, content, is_scalar = parts
        if not re.fullmatch(r"[<>|][biufc]\d+", dtype):
            raise TypeError("not an array of numbers")
        array = frombuffer(b64decode(content), dtype).reshape(shape).copy()
        return array[()] if is_scalar else array
    if kind == "objects":
        shape, *items = parts
        array = empty(len(items), object)
        for place, item in enumerate(items):
            array[place] = decode(item, from_handle)
        return array.reshape(shape)
    if kind == "sympy":
        return _decode_sympy(*parts)
    items = [decode(part, from_handle) for part in parts]
    if kind in _CONTAINERS:
        return _CONTAINERS[kind](items)
    if kind == "dict":
        return dict(items)
    makers: dict[str, Callable[..., Any]] = {"fraction": Fraction, "complex": complex, "handle": from_handle}
    return makers[kind](*items)


def overwrite(argument: Any, contents: Any) -> None:
    """Repeat on a check's own argument what a call did to its copy."""
    if isinstance(argument, Generator):
        argument.bit_generator.state = contents
    elif isinstance(argument, ndarray):
        argument[...] = contents
    elif isinstance(argument, list):
        argument[:] = contents
    elif isinstance(argument, dict | set):
        argument.clear()
        argument.update(contents)


def copied(names: Mapping[str, Any]) -> dict[str, Any]:
    """Copies of a notebook's data, since code may change an array in place."""

    def copy_of(value: Any) -> Any:
        try:
            return copy.deepcopy(value)
        except Exception:  # such as a module
            return value

    return {name: copy_of(value) for name, value in names.items()}


def _contents(argument: Any) -> Any:
    """The part of an argument that a call can change in place."""
    if isinstance(argument, Generator):
        return encode(argument.bit_generator.state)
    return encode(argument) if isinstance(argument, ndarray | list | dict | set) else None


def _encode_array(value: Any) -> list[Any]:
    array = asarray(value)
    if array.nbytes > LONGEST // 2:
        return ["too large"]
    if array.dtype.kind not in "biufc":
        return ["objects", array.shape, *map(encode, array.ravel().tolist())]
    content = b64encode(array.tobytes()).decode()
    return ["array", array.dtype.str, array.shape, content, isinstance(value, generic)]


def _encode_sympy(node: Any, sympy: Any) -> list[Any]:
    if node.is_Symbol:
        return ["sympy", "Symbol", node.name, node.assumptions0]
    if node.is_Rational:
        return ["sympy", "Rational", int(node.p), int(node.q)]
    if node.is_Float:
        return ["sympy", "Float", float(node)]
    name = "Tuple" if isinstance(node, sympy.Tuple) else type(node).__name__
    return ["sympy", name, *(_encode_sympy(arg, sympy) for arg in node.args)]


def _decode_sympy(name: str, *parts: Any) -> Any:
    """Rebuild a sympy expression. The only text that reaches sympy is a symbol's name, made harmless."""
    import sympy

    if name == "Symbol":
        return sympy.Symbol(re.sub(r"[^\w\\{}^]", "_", parts[0]), **parts[1])
    if name == "Rational":
        return sympy.Rational(*map(int, parts))
    if name == "Float":
        return sympy.Float(float(*parts))
    if not parts and isinstance(constant := getattr(sympy.S, name, None), sympy.Basic):
        return constant
    kind = vars(sympy)[name]
    if not issubclass(kind, sympy.Basic):
        raise TypeError("not an expression")
    args = [_decode_sympy(*part[1:]) for part in parts]
    return kind(*args, evaluate=False) if kind in {sympy.Add, sympy.Mul, sympy.Pow} else kind(*args)
