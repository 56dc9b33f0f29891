"""What a check sees in place of a student's functions: objects that pass each call to the other process."""

import builtins
import operator
from base64 import b64encode
from collections.abc import Callable
from typing import Any

import cloudpickle

from . import Message, values

Ask = Callable[[Message], Message]


class Abandoned(BaseException):
    """The student's process has stopped, so the check cannot go on."""


class Link:
    """One run of a check, as it talks to the code under test through ``ask``.

    With ``share_changes``, what a call does to its arguments is repeated on the check's own. With
    ``objects``, the check may also read the attributes and items of an object that is not plain data.
    """

    def __init__(self, ask: Ask, *, share_changes: bool, objects: bool) -> None:
        self._ask, self._share_changes = ask, share_changes
        self._kind = _Object if objects else _Function
        self.changed = False  # whether a call changed an argument
        self.raised: BaseException | None = None  # the latest error that came from the code under test
        self.results: list[Any] = []  # of the latest call, if there was one

    def get(self, name: str) -> dict[str, Any]:
        """The name with its value, or nothing if it has none that can be sent."""
        reply = self._reply({"get": name})
        try:
            return {name: self._decode(reply["value"])}
        except Exception:
            return {}

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        reply = self._reply({"call": b64encode(cloudpickle.dumps((function, args, kwargs))).decode()})
        if "error" in reply:  # of the same type, as a check may expect an error
            kind: Any = getattr(builtins, reply["error"], Exception)
            kind = kind if issubclass(kind, Exception) else Exception
            self.raised = kind.__new__(kind)
            raise self.raised
        arguments = [*args, *kwargs.values()]
        for place, contents in reply["changed"]:
            self.changed = True
            if self._share_changes:
                values.overwrite(arguments[place], self._decode(contents))
        self.results = [self._decode(reply["value"])]
        return self.results[0]

    def _reply(self, question: Message) -> Message:
        reply = self._ask(question)
        if "stopped" in reply:
            raise Abandoned
        return reply

    def _decode(self, data: Any) -> Any:
        return values.decode(data, lambda handle: self._kind(self, handle))


class _Function:
    """A student's object that a check can call, but not compare: it could claim to equal everything."""

    def __init__(self, link: Link, handle: int) -> None:
        self._link, self._handle = link, handle

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._link.call(self, *args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return values.kept, (self._handle,)


class _Object(_Function):
    """A student's object whose attributes and items a check can read too."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._link.call(getattr, self, name)

    def __getitem__(self, key: Any) -> Any:
        return self._link.call(operator.getitem, self, key)
