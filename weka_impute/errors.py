"""What the package raises when the user has something to put right."""


class ImputeError(ValueError):
    """Bad input or settings. The message names the place and the remedy, and is shown as it is."""


class ImputeWarning(UserWarning):
    """The work was done as asked, but the result is probably not what the user wants."""


class NotApplicableWarning(ImputeWarning):
    """Gaps were filled in rows where the column is never observed, and so may not apply."""
