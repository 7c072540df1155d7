"""The one exception for failures that a user can act on."""


class ForewordError(Exception):
    """Its message is one line that names the cause and the cure."""
