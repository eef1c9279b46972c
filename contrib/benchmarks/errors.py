"""The ways in which a measurement fails to give a figure."""


class Unavailable(Exception):
    """Something that the measurement needs is missing here, so it is skipped."""


class Hung(Exception):
    """A run passed its time limit."""


class Wrong(Exception):
    """A run ended with the wrong status or output."""
