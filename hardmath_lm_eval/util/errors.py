"""The error for input that the user can mend."""


class InputError(ValueError):
    """The message names the cause and the fix. The command line prints it without a traceback."""
