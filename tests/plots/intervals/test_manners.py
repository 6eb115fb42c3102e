"""The plot draws in the Axes that it is given, and touches nothing else."""

from drawing import CALLS
from manners import Manners


class TestManners(Manners):
    call = CALLS["intervals"]
