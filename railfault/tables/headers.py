"""Which column plays which role."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from railfault import InputError, language
from railfault.language import tr
from railfault.settings import suggest
from railfault.tables.ledger import listed

_UNIT = re.compile(r"(?<=\S)\s*(?:[(\[【][^()\[\]【】]*[)\]】]|/\s*[a-zμ°%]{1,4})\s*$")


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def fold(text: str) -> str:
    """Text without its differences of width, letter case and script."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return text if text.isascii() else _simplifier().convert(text)


@lru_cache(20_000)
def header_key(header: str) -> str:
    """What is left of a header without its unit, spacing and punctuation: `左高低 (mm)` is `左高低`."""
    return re.sub(r"[\W_]+", "", _UNIT.sub("", fold(header)))


def is_row_number(header: str) -> bool:
    """Whether a header is that of a running number. A first column without a header usually is one."""
    return bool(re.fullmatch(r"(?i)no\.?|#|s/n|index|row|column 1|unnamed.*|序\s*号|行号", header))


@dataclass(frozen=True)
class Role:
    """The usual headers of a column, separated by commas. Those after a `>` count only if none before it is there.

    With `by_part`, the user may type a part of a header, such as `DE` for `X097_DE_time`.
    """

    names: str
    required: bool = False
    by_part: bool = False

    @property
    def examples(self) -> list[str]:
        """The first English header and the first Chinese one."""
        names = [name.strip() for name in re.split("[,>]", self.names)]
        return [names[0], *[name for name in names if language.is_chinese(name)][:1]]

    def candidates(self, keys: Sequence[str]) -> list[int]:
        for tier in _tiers(self.names):
            if found := [i for i, key in enumerate(keys) if key in tier]:
                return found
        return []


@cache
def _tiers(names: str) -> list[set[str]]:
    return [{header_key(name.strip()) for name in tier.split(",")} - {""} for tier in names.split(">")]


def chosen_columns(columns: Mapping[str, str | None] | None, roles: Mapping[str, Role]) -> dict[str, str]:
    """The user's `data.columns` that are set, as text."""
    chosen = {role: str(header) for role, header in (columns or {}).items() if header is not None}
    for role in chosen.keys() - roles.keys():
        problem = tr("There is no column role {role!r}. {suggestion} The roles: {roles}.")
        raise InputError(problem.format(role=role, suggestion=suggest(role, roles), roles=", ".join(roles)))
    return chosen


def find_header(header: str, headers: Sequence[str]) -> list[int]:
    """The positions of a header that the user typed: its exact spelling, else the nearest looser one."""
    for form in (str.strip, fold, header_key):
        if (typed := form(header)) and (found := [i for i, other in enumerate(headers) if form(other) == typed]):
            return found
    return []


def find_part(part: str, headers: Sequence[str]) -> list[int]:
    """The positions of the headers that hold `part`: as whole words if any does, else anywhere."""
    if not header_key(part) or part.isdecimal():
        return []
    whole = [i for i, header in enumerate(headers) if f" {words(part)} " in f" {words(header)} "]
    return whole or [i for i, header in enumerate(headers) if fold(part) in fold(header)]


def words(name: str) -> str:
    """A name with a space between its words and numbers: `X097RPM` is `x 097 rpm`."""
    return " ".join(re.findall(r"[a-z]+|\d+|[^\W\da-z_]", fold(re.sub("(?<=[a-z])(?=[A-Z][a-z])", " ", name))))


def match_roles(headers: Sequence[str], roles: Mapping[str, Role], columns: Mapping[str, str]) -> dict[str, list[int]]:
    """The columns that could fill each role. The user's choices come first, and "" leaves a role unfilled."""
    matches = {role: find_header(header, headers) for role, header in columns.items()}
    for role, header in columns.items():
        if roles[role].by_part and not matches[role]:
            matches[role] = find_part(header, headers)
    keys = list(map(header_key, headers))
    for name in [*columns, *roles]:
        if name not in matches:
            matches[name] = roles[name].candidates(keys)
        for i in matches[name]:
            keys[i] = ""
    return {role: found for role, found in matches.items() if found}


def override(role: str, header: str) -> str:
    """What to type on the command line to give `role` to a column."""
    text = f"data.columns.{role}={header}"
    return text if re.fullmatch(r"[\w.=-]+", text) else f'"{text}"'


class HeaderError(InputError):
    """No column, or more than one, fills a role."""

    role = problem = ""


def _header_error(role: str, problem: str, headers: Sequence[str], remedy: str) -> HeaderError:
    if all(header.isdecimal() for header in headers):
        problem += " " + tr("It has no header row, so its columns go by number: {headers}.").format(
            headers=listed(headers)
        )
    else:
        problem += " " + tr("Its headers are: {headers}.").format(headers=listed(headers))
    error = HeaderError(f"{problem} {remedy}")
    error.role, error.problem = role, problem
    return error


def missing_role(where: object, role: str, headers: Sequence[str], typed: str | None = None) -> HeaderError:
    language.follow(headers)
    if typed:
        problem = tr("{where} has no column {typed!r} for the {role}.").format(where=where, typed=typed, role=role)
    else:
        problem = tr("{where} has no column that is known as the {role}.").format(where=where, role=role)
    setting = override(role, "NUMBER" if all(header.isdecimal() for header in headers) else "HEADER")
    return _header_error(role, problem, headers, tr("Name it with {setting}").format(setting=setting))


def ambiguous_role(where: object, role: str, headers: Sequence[str], candidates: Sequence[str]) -> HeaderError:
    problem = tr("{where}: more than one column could be the {role}.").format(where=where, role=role)
    options = tr(" or ").join(override(role, header) for header in candidates[:8])
    return _header_error(role, problem, headers, tr("Add {options}").format(options=options))


@contextmanager
def usual_headers_only(roles: Mapping[str, Role], instead: Mapping[str, str] | None = None) -> Iterator[None]:
    """For a side file, to which `data.columns` does not apply: ask for a usual header, and not for an override.

    `instead` gives, for a role, another that would do as well.
    """
    try:
        yield
    except HeaderError as error:
        wanted = [roles[role] for role in (error.role, (instead or {}).get(error.role, "")) if role in roles]
        usual = tr(", or else ").join(tr(" or ").join(role.examples) for role in wanted)
        remedy = tr("data.columns does not apply to this file: in it, head exactly one column {usual}.")
        raise InputError(f"{error.problem} {remedy.format(usual=usual)}") from None
