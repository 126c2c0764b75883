"""Assignments handed out with release 0.1.0 import this name."""

from railfault.text.data.public_sets import public_records as public_records
