"""Errors that a user can correct. Each message is one line that names the cause."""


class SltsimError(Exception):
    """Base class of the errors that sltsim raises. The commands print it without a traceback.

    Examples
    --------
    >>> import sltsim
    >>> try:
    ...     sltsim.criteria([])
    ... except sltsim.SltsimError as error:
    ...     print(error)
    loglik is empty
    """


class InputError(SltsimError, ValueError):
    """An invalid study, config or array."""


class ModelError(InputError):
    """A model that cannot be simulated as it is defined."""


class NoSuchModel(InputError):
    """Valid arguments whose combination defines no model, such as g > d. A sweep stores NaN."""


class RunError(SltsimError):
    """The run cannot continue: a locked output directory, a full disk or a lost cluster."""


def format_error(error: BaseException) -> str:
    """Return the error as one line, with its type unless it is a `SltsimError`."""
    text = str(error) if isinstance(error, SltsimError) else f"{type(error).__name__}: {error}"
    return " ".join(text.split())
