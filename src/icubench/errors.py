"""The error that users see without a traceback."""


class InputError(Exception):
    """Something the user can mend. The message names the file, the place, the cause and the remedy."""
