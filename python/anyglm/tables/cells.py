"""From the cells of one column to an array of numbers, truth values or labels."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anyglm._base.messages import quote
from anyglm.tables.errors import TableError
from anyglm.tables.numbers import (
    DECIMAL_MARKS,
    is_number,
    meant_as_numbers,
    required_mark,
    resembles_number,
    to_python,
)

_MISSING = frozenset(
    {"", "?", "na", "n/a", "nan", "null", "\\n", "<na>"}
    | {"#n/a", "#nv", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
_TRUTH_WORDS = (
    ("false", "true"),
    ("no", "yes"),
    ("n", "y"),
    ("f", "t"),
    ("falsch", "wahr"),
    ("nein", "ja"),
    ("faux", "vrai"),
    ("non", "oui"),
    ("falso", "verdadero"),
    ("no", "sí"),
)
_WHOLE_LABEL = re.compile(r"(0|-?[1-9]\d{0,17})(?:[.,]0{1,2})?", re.ASCII)
_NOT_PLAIN = re.compile(r"[^0-9eE.,+\- \x00]")
_NOT_WHOLE = re.compile(r"[eE.]")
_MAYBE_GROUPED = re.compile(r" *[+-]?[1-9]\d{0,2}\.\d{3} *")
_PLAIN_SPACES = str.maketrans("\xa0\u2009\u202f", "   ", "\u200b")
_PLAIN_PUNCTUATION = str.maketrans("‘’“”–—_", "''\"\"-- ")
_AS_LABELS = "if the column holds labels, declare it so: C(column) in a formula"
_DROP = "--drop-missing (drop_missing=True) leaves out such rows"
# What Windows-1252 makes of other encodings: rare signs, runs of accented letters, UTF-8 pairs.
_NOT_WESTERN = re.compile(
    r"[^\x00-\x7fÀ-ÖØ-öø-ÿœŒ\xa0€£°µ–—‘’“”«»…]|[À-ÿ]{3}|[ÂÃ][^\x00-\x7fÀ-ÿ]|[a-z][À-Þ€£°]"
)


def clean(cell: str) -> str:
    """A cell without the spaces around it, and with one standard form of each accent and space."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell.translate(_PLAIN_SPACES))
    return cell.strip()


def fold(cell: str) -> str:
    """What is left of a name without its letter case, spacing, style of quotes and full stop."""
    words = unicodedata.normalize("NFKC", cell).casefold().translate(_PLAIN_PUNCTUATION).split()
    return " ".join(words).removesuffix(".")


def is_missing(cell: str) -> bool:
    """Whether a clean cell is empty, or one of the marks that programs write for no value."""
    return cell.casefold() in _MISSING


@dataclass(frozen=True)
class Column:
    """The cells of one column, joined by NULs, which takes a tenth of the memory of a list."""

    name: str
    joined: str
    lines: NDArray[np.int64]
    decimal: str | None  # the user's word, which no cell overrules
    customary: Mapping[str, str]  # see numbers.customary_mark
    complete: bool  # whether it was asked for by name, so that a missing value is refused
    guessed: bool  # whether its encoding was

    def missing(self, *, literal: bool) -> NDArray[np.bool_]:
        """Which cells have no value. If `literal`, NA is a label, except among numbers."""
        cells = self._cells()
        distinct = set(cells)
        marks = set(filter(is_missing, distinct))
        if literal and not all(map(is_number, distinct - marks)):
            marks &= {""}
        return np.array([cell in marks for cell in cells])

    def without(self, dropped: NDArray[np.bool_]) -> "Column":
        kept = compress(self.joined.split("\x00"), (~dropped).tolist())
        return replace(self, joined="\x00".join(kept), lines=self.lines[~dropped])

    def as_labels(self) -> NDArray[Any]:
        """Text, or integers where that merges no labels but 12 and 12.0."""
        cells = self._cells()
        self._check_complete(cells, lambda cell: not cell)
        distinct = set(cells)
        whole = {
            cell: int(match[1]) for cell in distinct if (match := _WHOLE_LABEL.fullmatch(cell))
        }
        if len(whole) == len(distinct):
            return np.array([whole[cell] for cell in cells], dtype=np.int64)
        return np.array([cell or None for cell in cells], dtype=object)

    def as_values(self, *, allow_text: bool) -> NDArray[Any]:
        """Numbers if the cells are meant as such, else truth values, else text."""
        if (plain := self._plain_numbers()) is not None:
            return plain
        cells = self._cells()
        counts = Counter(cells)
        present = [cell for cell in counts if not is_missing(cell)]
        numeric = meant_as_numbers({cell: counts[cell] for cell in present})
        if allow_text and not self.complete:  # nobody said that it is used, so it may hold anything
            numeric = numeric and all(map(resembles_number, present))
        truth = _truth_values(present)
        is_text = allow_text and not numeric and len(truth) < len(present)
        self._check_complete(cells, is_missing, is_text=is_text)

        values: Mapping[str, object]
        if is_text:
            values = {cell: cell for cell in present}
            return np.array([values.get(cell) for cell in cells], dtype=object)
        if truth and not numeric:
            if odd := next((cell for cell in present if cell not in truth), None):
                raise self.refusal(odd, "is neither true nor false, unlike the other cells")
            values = truth
        else:
            values = self._numbers(present, allow_text)
        column = [values.get(cell, np.nan) for cell in cells]
        whole = all(isinstance(value, int) for value in column)
        return np.array(column, dtype=None if whole else np.float64)

    def check_spelling(self, values: NDArray[Any]) -> None:
        """An encoding that was guessed matters only where it spells a label."""
        if not self.guessed or values.dtype != object:
            return
        accented = [label for label in dict.fromkeys(values) if label and not label.isascii()]
        advice = "give its encoding (such as --encoding cp1251 or shift_jis), or save it as UTF-8"
        for label in filter(_NOT_WESTERN.search, accented):
            raise self.refusal(label, f"is garbled, because the file is not UTF-8; {advice}")
        if accented:
            warnings.warn(
                f"the file is not UTF-8 and was read as Windows-1252; if {quote(accented[0])} on "
                f"line {self.line_of(accented[0])} is misspelt, {advice}",
                UnicodeWarning,
                stacklevel=4,
            )

    def refusal(self, cell: str, cause: str) -> TableError:
        """An error that points at the first such cell."""
        return TableError(
            f"line {self.line_of(cell)}: {quote(cell)} in column {quote(self.name)} {cause}"
        )

    def line_of(self, cell: str) -> int:
        return int(self.lines[self._cells().index(cell)])

    def _cells(self) -> list[str]:
        return [clean(cell) for cell in self.joined.split("\x00")]

    def _check_complete(
        self, cells: list[str], is_gap: Callable[[str], bool], *, is_text: bool = False
    ) -> None:
        missing = next(filter(is_gap, dict.fromkeys(cells)), None) if self.complete else None
        if missing == "":
            raise TableError(
                f"line {self.line_of('')}: column {quote(self.name)} has no value; {_DROP}"
            )
        if missing is not None:
            hint = "; to keep it as a label, write C(column) in the formula" if is_text else ""
            raise self.refusal(missing, f"marks a missing value; {_DROP}{hint}")

    def _plain_numbers(self) -> NDArray[Any] | None:
        """The quick way through a column that a program wrote."""
        marks = [mark for mark in DECIMAL_MARKS if mark in self.joined]
        if len(marks) > 1 or _NOT_PLAIN.search(self.joined):
            return None
        text = self.joined.replace(",", ".")
        cells = text.split("\x00")
        if marks and (self.decimal or self.customary.get(marks[0])) != marks[0]:
            proven = any("." in cell and not _MAYBE_GROUPED.fullmatch(cell) for cell in cells)
            if self.decimal or not proven:
                return None
        try:
            values = np.array(cells, dtype=float if _NOT_WHOLE.search(text) else np.int64)
        except (ValueError, OverflowError):
            return None
        return values if np.isfinite(values).all() else None

    def _numbers(self, present: list[str], allow_text: bool) -> dict[str, int | float]:
        if odd := next((cell for cell in present if not is_number(cell)), None):
            raise self.refusal(odd, "is not a plain number" + f"; {_AS_LABELS}" * allow_text)
        mark, reason = self._decimal_mark(present)
        values: dict[str, int | float] = {}
        for cell in present:
            number = to_python(cell, mark)
            if number is None:
                raise self.refusal(cell, f"is no number with the decimal mark {mark!r} {reason}")
            whole = len(number) <= 18 and not _NOT_WHOLE.search(number)
            values[cell] = int(number) if whole else float(number)
            if abs(values[cell]) == np.inf:
                raise self.refusal(cell, "is too large a number")
        return values

    def _decimal_mark(self, numbers: list[str]) -> tuple[str, str]:
        """The column's decimal mark, and where it comes from."""
        if self.decimal:
            return self.decimal, "that was given"
        for cell in numbers:
            if mark := required_mark(cell):
                return mark, f"of {quote(cell)} on line {self.line_of(cell)}"
        mark = "."
        for cell in numbers:
            with_point = to_python(cell, ".") or ""
            if with_point != to_python(cell, ","):
                sign = "." if "." in with_point else ","
                if sign not in self.customary:
                    raise self.refusal(
                        cell,
                        f"is ambiguous: {sign!r} may be its decimal mark or group its thousands; "
                        "give the decimal mark (--decimal . or --decimal ,)",
                    )
                mark = self.customary[sign]
        return mark, "of the other columns"


def _truth_values(present: list[str]) -> dict[str, bool]:
    """The cells that belong to the best-matching pair of words for false and true."""
    folded = {cell.casefold() for cell in present}
    words = max(_TRUTH_WORDS, key=lambda pair: len(folded.intersection(pair)))
    return {cell: cell.casefold() == words[1] for cell in present if cell.casefold() in words}
