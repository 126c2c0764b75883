"""The user's files: the records, and the glossary and cause map that they may edit."""

from railfault.text.reader.edited import read_glossary
from railfault.text.reader.records import Records, read, read_records

__all__ = ["Records", "read", "read_glossary", "read_records"]
