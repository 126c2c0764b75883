"""Which row is the header, and which column plays which role."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import pandas as pd

from railfault import InputError

_UNIT = re.compile(r"(?<=\S)\s*(?:[(\[【][^()\[\]【】]*[)\]】]|/\s*[a-zμ°%]{1,4})\s*$")


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def fold(text: str) -> str:
    """Text without its differences of width, letter case and script."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return text if text.isascii() else _simplifier().convert(text)


def header_key(header: str) -> str:
    """What is left of a header without its unit, spacing and punctuation: `左高低 (mm)` is `左高低`."""
    return re.sub(r"[\W_]+", "", _UNIT.sub("", fold(header)))


def is_row_number(header: str) -> bool:
    """Whether a header is that of a running number. A first column without a header usually is one."""
    return bool(re.fullmatch(r"(?i)no\.?|#|s/n|index|row|column 1|unnamed.*|序\s*号|行号", header))


def is_chinese(texts: Iterable[str]) -> bool:
    return any(re.search("[\u4e00-\u9fff]", text) for text in texts)


@dataclass(frozen=True)
class Role:
    """The usual headers of a column, separated by commas. Those after a `>` count only if none before it is there."""

    names: str
    required: bool = False

    @property
    def examples(self) -> list[str]:
        """The first English header and the first Chinese one."""
        names = [name.strip() for name in re.split("[,>]", self.names)]
        return [names[0], *[name for name in names if is_chinese([name])][:1]]

    def candidates(self, keys: Sequence[str]) -> list[int]:
        for tier in _tiers(self.names):
            if found := [i for i, key in enumerate(keys) if key in tier]:
                return found
        return []


@cache
def _tiers(names: str) -> list[set[str]]:
    return [{header_key(name.strip()) for name in tier.split(",")} - {""} for tier in names.split(">")]


def find_header(header: str, headers: Sequence[str]) -> list[int]:
    """The positions of a header that the user typed: its exact spelling, else the nearest looser one."""
    for form in (str.strip, fold, header_key):
        if found := [i for i, other in enumerate(headers) if form(other) == form(header) != ""]:
            return found
    return []


def match_roles(headers: Sequence[str], roles: Mapping[str, Role], columns: Mapping[str, str]) -> dict[str, list[int]]:
    """The columns that could fill each role. The user's choices come first, and "" leaves a role unfilled."""
    matches = {role: find_header(header, headers) for role, header in columns.items()}
    taken = {i for found in matches.values() for i in found}
    keys = ["" if i in taken else header_key(header) for i, header in enumerate(headers)]
    for name, role in roles.items():
        if name not in columns:
            matches[name] = role.candidates(keys)
            keys = ["" if i in matches[name] else key for i, key in enumerate(keys)]
    return {role: found for role, found in matches.items() if found}


def header_row(cells: pd.DataFrame, roles: Mapping[str, Role], columns: Mapping[str, str]) -> int:
    """The position of the header among the first rows: the first wide row of those that name the most roles."""
    head = cells.head(40).to_numpy().tolist()
    filled = [sum(cell != "" for cell in row) for row in head]
    wide = 0.6 * sorted(filled)[3 * len(filled) // 4]

    def merit(i: int) -> tuple[bool, int, int]:
        named = match_roles([cell[:60] for cell in head[i]], roles, columns)
        return filled[i] > wide or len(named) > 1, len(named), -i

    best = max(range(len(head)), key=merit)
    # Where no role is named, a row of group names may stand above the header. Data start with the first number.
    while not merit(best)[1] and best + 2 < len(head) and filled[best + 1] > filled[best] and is_words(head[best + 1]):
        best += 1
    return best


def is_words(row: Iterable[str]) -> bool:
    return not any(re.fullmatch(r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?", cell) for cell in row)


def override(role: str, header: str) -> str:
    """What to type on the command line to give `role` to a column."""
    text = f"data.columns.{role}={header}"
    return text if re.fullmatch(r"[\w.=-]+", text) else f'"{text}"'


class HeaderError(InputError):
    """No column, or more than one, fills a role."""

    role = problem = ""


def _header_error(role: str, problem: str, headers: Sequence[str], remedy: str) -> HeaderError:
    problem += f". Its headers are: {', '.join(headers[:40])}{', …' * (len(headers) > 40)}."
    error = HeaderError(f"{problem} {remedy}")
    error.role, error.problem = role, problem
    return error


def missing_role(where: object, role: str, headers: Sequence[str], typed: str | None = None) -> HeaderError:
    problem = f"has no column {typed!r} for the {role}" if typed else f"has no column that is known as the {role}"
    return _header_error(role, f"{where} {problem}", headers, f"Name it with {override(role, 'HEADER')}")


def ambiguous_role(where: object, role: str, headers: Sequence[str], candidates: Sequence[str]) -> HeaderError:
    options = " or ".join(override(role, header) for header in candidates)
    return _header_error(role, f"{where}: more than one column could be the {role}", headers, f"Add {options}")


@contextmanager
def usual_headers_only(roles: Mapping[str, Role], instead: Mapping[str, str] | None = None) -> Iterator[None]:
    """For a side file, to which `data.columns` does not apply: ask for a usual header, and not for an override.

    `instead` gives, for a role, another that would do as well.
    """
    try:
        yield
    except HeaderError as error:
        wanted = [roles[role] for role in (error.role, (instead or {}).get(error.role, "")) if role in roles]
        usual = ", or else ".join(" or ".join(role.examples) for role in wanted)
        remedy = f"data.columns does not apply to this file: in it, head exactly one column {usual}."
        raise InputError(f"{error.problem} {remedy}") from None
