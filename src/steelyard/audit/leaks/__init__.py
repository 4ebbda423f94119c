"""Whatever gives the target away: a column, a pair, a formula or a label inside a text."""

from steelyard.audit.leaks.result import Leaks
from steelyard.audit.leaks.search import find_leaks

__all__ = ["Leaks", "find_leaks"]
