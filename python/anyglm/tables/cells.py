"""From the cells of one column to an array of numbers, truth values or labels."""

import datetime
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from decimal import Context, Decimal
from functools import cached_property
from itertools import filterfalse
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anyglm._base.extras import require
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

_MISSING = frozenset({"", "?", "na", "n/a", "nan", "null", "\\n", "<na>"})  # these may be labels
_SHEET_ERROR = re.compile(  # these never are
    r"#(?:n/a|nv|n/d|getting_data|#{2,}|(?:name|nom|¿nombre)\?|¡?(?:div/0|value|ref|num|null|spill"
    r"|calc|field|blocked|connect|busy|unknown|python|error|wert|bezug|zahl|valeur|valor)!)"
    r"|err:5\d\d",
    re.IGNORECASE,
)
# In Windows-1252, such a last letter and a no-break space are by chance valid UTF-8.
_PADDED_WORD = re.compile(r"[ -~]*[Æ-ß]\xa0")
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
_NOT_WHOLE = re.compile(r"[eE.]")
_MAYBE_GROUPED = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_PLAIN_SPACES = str.maketrans("\xa0\u2009\u202f", "   ", "\u200b")
_PLAIN_PUNCTUATION = str.maketrans("‘’“”–—_", "''\"\"-- ")
_DECIMAL_DIGITS = Context(prec=76)  # the most that Parquet stores
_AS_LABELS = "if it is a predictor or covariate of labels, write C(column)"
_DROP = "--drop-missing (drop_missing=True) leaves out such rows"


def spell(value: object, decimal: str | None = None) -> str:
    """A stored value as a text file would hold it. A number keeps every digit."""
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return repr(value).replace(".", decimal or ".")
    if isinstance(value, Decimal):
        return f"{value.normalize(_DECIMAL_DIGITS):f}".replace(".", decimal or ".")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def clean(cell: str) -> str:
    """A cell without the spaces around it, and with one standard form of each accent and space."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell.translate(_PLAIN_SPACES))
    return cell.replace("\x00", "").strip()


def fold(cell: str) -> str:
    """What is left of a name without its letter case, spacing, style of quotes and full stop."""
    words = unicodedata.normalize("NFKC", cell).casefold().translate(_PLAIN_PUNCTUATION).split()
    return " ".join(words).removesuffix(".")


def is_missing(cell: str) -> bool:
    """Whether a clean cell is empty, or one of the marks that programs write for no value."""
    return cell.casefold() in _MISSING or _is_no_label(cell)


def _is_no_label(cell: str) -> bool:
    return not cell or bool(_SHEET_ERROR.fullmatch(cell))


@dataclass(frozen=True)
class Column:
    """The cells of one column. Python looks at each distinct cell once, and Arrow at every row."""

    name: str
    cells: Any  # see table.Cells
    lines: NDArray[np.int64]
    decimal: str | None  # the user's word, which no cell overrules
    customary: Mapping[str, str]  # see numbers.customary_mark
    complete: bool  # whether it was asked for by name, so that a missing value is refused
    guessed: str | None  # see table.Cells

    def matches(self, pattern: str) -> NDArray[np.bool_]:
        """Which cells hold this RE2 pattern, in any letter case."""
        compute = require("pyarrow.compute", "data")
        found = compute.match_substring_regex(self.cells, pattern, ignore_case=True)
        return np.asarray(found)

    def missing(self, *, literal: bool) -> NDArray[np.bool_]:
        """Which cells have no value. If `literal`, NA is a label, except among numbers."""
        if not self.is_text:
            return np.asarray(self.cells.is_null(nan_is_null=True))
        among_words = literal and not all(is_number(x) or is_missing(x) for x in self._counts)
        return self._each(_is_no_label if among_words else is_missing, bool)

    def without(self, dropped: NDArray[np.bool_]) -> "Column":
        kept = np.flatnonzero(~dropped)
        return replace(self, cells=self.cells.take(kept), lines=self.lines[kept])

    def as_labels(self) -> NDArray[Any]:
        """Text, or integers where that merges no labels but 12 and 12.0."""
        if self.cells.type == "int64" and not self.cells.null_count:
            return np.array(self.cells)
        self._check_complete(_is_no_label)
        whole = {x: int(match[1]) for x in self._counts if (match := _WHOLE_LABEL.fullmatch(x))}
        if len(whole) == len(self._counts):
            return self._each(whole.get, np.int64)
        return self._as_text(_is_no_label)

    def as_values(self, *, allow_text: bool) -> NDArray[Any]:
        """Numbers if the cells are meant as such, else truth values, else text."""
        plain = self._plain_numbers() if self.is_text else np.array(self.cells)
        if plain is not None and np.all(np.isfinite(plain) if self.complete else ~np.isinf(plain)):
            return plain
        present = [cell for cell in self._counts if not is_missing(cell)]
        numeric = meant_as_numbers({cell: self._counts[cell] for cell in present})
        if allow_text and not self.complete:  # nobody said that it is used, so it may hold anything
            numeric = numeric and all(map(resembles_number, present))
        truth = _truth_values(present)
        is_text = allow_text and not numeric and len(truth) < len(present)
        self._check_complete(is_missing, may_be_label=is_text)

        values: Mapping[str, object]
        if is_text:
            return self._as_text(is_missing)
        if truth and not numeric:
            if odd := next((cell for cell in present if cell not in truth), None):
                raise self.refusal(odd, "is neither true nor false, unlike the other cells")
            values = truth
        else:
            values = self._numbers(present, allow_text)
        whole = all(isinstance(values.get(cell), int) for cell in self._counts)
        return self._each(lambda cell: values.get(cell, np.nan), None if whole else np.float64)

    def refusal(self, cell: str, cause: str) -> TableError:
        """An error that points at the first such cell."""
        return TableError(
            f"line {self.line_of(cell)}: {quote(cell)} in column {quote(self.name)} {cause}"
        )

    def line_of(self, cell: str) -> int:
        return int(self.lines[self._each(cell.__eq__, bool).argmax()])

    @property
    def is_text(self) -> bool:
        return bool(self.cells.type == "string")

    @cached_property
    def _coded(self) -> tuple[list[str], NDArray[np.int32]]:
        """The distinct cells, cleaned, and each row's position among them."""
        coded = self.cells.dictionary_encode(null_encoding="encode")
        distinct = [clean(spell(cell, self.decimal)) for cell in coded.dictionary.to_pylist()]
        return distinct, coded.indices.to_numpy()

    @cached_property
    def _counts(self) -> Counter[str]:
        """How often each cell occurs, in the order of first appearance."""
        distinct, codes = self._coded
        counts: Counter[str] = Counter()
        for cell, count in zip(distinct, np.bincount(codes).tolist(), strict=True):
            counts[cell] += count
        return counts

    def _each(self, convert: Callable[[str], object], dtype: Any) -> NDArray[Any]:
        distinct, codes = self._coded
        return np.array([convert(cell) for cell in distinct], dtype)[codes]

    def _as_text(self, is_gap: Callable[[str], bool]) -> NDArray[Any]:
        """An encoding that was guessed matters only here, where it spells a label."""
        if self.guessed and (accented := next(filterfalse(str.isascii, self._counts), None)):
            self._refuse_utf_8(self.guessed)
            warnings.warn(
                f"the file is not UTF-8 and was read as Windows-1252; if {quote(accented)} on line "
                f"{self.line_of(accented)} is misspelt, give its encoding (such as --encoding "
                "cp1251 or shift_jis), or save it as UTF-8",
                UnicodeWarning,
                stacklevel=5,
            )
        return self._each(lambda cell: None if is_gap(cell) else cell, object)

    def _refuse_utf_8(self, guessed: str) -> None:
        """Rows that were saved as UTF-8 would spell each of their labels in a second way."""
        for cell in filterfalse(str.isascii, self.cells.unique().to_pylist()):
            meant = cell.encode(guessed).decode(errors="replace")
            if "\ufffd" not in meant and not _PADDED_WORD.fullmatch(cell):
                raise TableError(
                    f"line {self.line_of(clean(cell))}: {quote(meant)} in column "
                    f"{quote(self.name)} is UTF-8, but other parts of the file are not; save all "
                    "of it in one encoding, or give its --encoding if it has only one"
                )

    def _check_complete(self, is_gap: Callable[[str], bool], *, may_be_label: bool = False) -> None:
        missing = next(filter(is_gap, self._counts), None) if self.complete else None
        if missing == "":
            raise TableError(
                f"line {self.line_of('')}: column {quote(self.name)} has no value; {_DROP}"
            )
        if missing is not None:
            hint = "; to keep it as a label of a predictor or covariate, write C(column)"
            hint *= may_be_label and not _is_no_label(missing)
            raise self.refusal(missing, f"marks a missing value; {_DROP}{hint}")

    def _plain_numbers(self) -> NDArray[Any] | None:
        """The quick way through a column that a program wrote."""
        characters = bytes(self.cells.buffers()[2] or b"")  # of all the cells
        marks = [mark for mark in DECIMAL_MARKS if mark.encode() in characters]
        if len(marks) > 1 or characters.translate(None, b"0123456789eE.,+-"):
            return None
        if marks and (self.decimal or self.customary.get(marks[0])) != marks[0]:
            proven = self.matches("[.,]") & ~self.matches(_MAYBE_GROUPED)
            if self.decimal or not proven.any():
                return None
        text = require("pyarrow.compute", "data").replace_substring(self.cells, ",", ".")
        try:
            return np.array(
                text.cast("float64" if marks or b"e" in characters.lower() else "int64")
            )
        except ValueError:
            return None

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
