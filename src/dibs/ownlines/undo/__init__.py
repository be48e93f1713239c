"""``dibs undo``: taking one actor's uncommitted changes out of the checkout, and bringing back what they replaced."""

from dibs.ownlines.undo.execution import Undone, undo
from dibs.ownlines.undo.planning import UndoPlan, describe_left_out, plan

__all__ = ["UndoPlan", "Undone", "describe_left_out", "plan", "undo"]
