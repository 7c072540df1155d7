"""The one exception for failures that a user can act on."""


class ForewordError(Exception):
    """Its message is one line that names the cause and the cure.

    Give the cure apart where `doctor` may meet the error, since it shows the two on separate lines.
    """

    def __init__(self, cause: str, cure: str = "") -> None:
        super().__init__(f"{cause}; {cure}" if cure else cause)
        self.cause, self.cure = cause, cure
