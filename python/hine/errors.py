"""The errors that hine raises. Each is a `HineError` and the built-in kind that it resembles."""

from hine._utils.text import as_plain_text


class HineError(Exception):
    """A problem that the user can mend. The command line prints it and exits with status 2."""

    def __str__(self) -> str:
        return as_plain_text(" ".join(map(str, self.args)))


class HineWarning(UserWarning):
    """Something that the user should know, such as rows that were merged or skipped.

    The command line prints each as a note on standard error.
    """


class InputError(HineError, ValueError):
    """Data that cannot be read or used as it is."""


class ParameterError(HineError, ValueError):
    """A parameter outside its range."""


class OutputError(HineError, OSError):
    """A file that cannot be written."""


class ModelFileError(InputError):
    """A model file that is damaged, or comes from a newer version."""


class UnknownNodeError(HineError, KeyError):
    """An id or name that matches no node, or more than one."""


class NotFittedError(HineError, AttributeError):
    """A model used before `fit`."""


class DivergedError(HineError, ArithmeticError):
    """Training whose vectors grew past the range of floats."""


class TooLargeError(HineError, MemoryError):
    """A job past a stated limit, or one that would not fit in memory."""


class MissingExtraError(HineError, ImportError):
    """A feature whose optional dependency is not installed."""
