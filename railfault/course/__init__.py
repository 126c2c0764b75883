"""The assignments: their self-checks, the students' copies, and grading. Only the checks work without nbgrader."""

from railfault.course.checks import Marks, close, has_data, own

__all__ = ["Marks", "close", "has_data", "own"]
