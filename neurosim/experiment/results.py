"""The tables of a finished experiment."""


class Results:
    """Everything that an experiment found."""
