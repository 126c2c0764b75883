"""The assignments: their self-checks, the students' copies, and grading. Only the checks work without nbgrader."""

from railfault.course.checks import close, has_data, own

__all__ = ["close", "has_data", "own"]
