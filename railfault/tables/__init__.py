"""One reader for every study's tables: CSV and Excel, as people save them, with an account of each row."""

from railfault.files import Paths, find_files, natural
from railfault.tables.headers import Role, fold, header_key
from railfault.tables.ledger import Ledger, listed, place
from railfault.tables.reader import read_table
from railfault.tables.table import Table

__all__ = [
    "Ledger",
    "Paths",
    "Role",
    "Table",
    "find_files",
    "fold",
    "header_key",
    "listed",
    "natural",
    "place",
    "read_table",
]
