"""The package's exceptions. UsageError and RunStopped end the run, and CaseError ends one case."""


class UsageError(Exception):
    """Bad options, settings or files. Ends the run with exit code 4, before any call where possible."""


class RunStopped(Exception):
    """Nothing more can succeed, as when the budget or a quota is spent. Ends the run with exit code 2."""


class CaseError(Exception):
    """No usable reply or verdict for one case. The case's outcome is `error` and the run goes on."""

    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(f"{cause}: {detail}" if detail else cause)
        #: A few words that quote nothing from the bank or the reply, so errors can be grouped and published.
        self.cause = cause
        self.detail = detail
