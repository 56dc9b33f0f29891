"""Tell the user of a choice that was made for them."""

import warnings


class FileNote(UserWarning):
    """A reader or writer made a choice that the user should know of."""


def note(message: str) -> None:
    warnings.warn(message, FileNote, stacklevel=3)
