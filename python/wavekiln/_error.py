"""The package's one exception."""


class Error(Exception):
    """A message for people, and a code for programs.

    The code is "invalid_argument" for a wrong request, "unsupported" for one that this back end
    cannot carry out, or "unavailable" if what it needs is not there. More may be added.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
