"""A formula's response and terms. formulaic parses it and expands the terms, and evaluates none."""

import keyword
import re
from typing import Any

from anyglm._base.extras import require
from anyglm._base.messages import quote
from anyglm.inference.regression.expressions import Alias, Expression

_LONGEST_FORMULA = 100_000
_MOST_PRODUCTS = 5000  # counted before equal ones are merged
_LETTER = r"(?:(?!\s)[\w\x80-\U0010ffff])"
_STRING_OR_NAME = re.compile(
    r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|`([^`]*)`"""
    rf"|({_LETTER}+(?:\.{_LETTER}+)*)(\s*\()?"
)
# Keywords of Python that mean nothing in a formula, and are likely names of columns.
_NOUNS = {"break", "class", "from", "global", "pass", "return", "yield"}


class Formula:
    """`response ~ terms`. A term is a tuple of factors, and the intercept is the empty one."""

    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise TypeError(f"formula must be a string like 'y ~ x', got {type(text).__name__}")
        self.text = text
        self._expressions: dict[str, Expression] = {}
        if len(text) > _LONGEST_FORMULA:
            raise ValueError(f"formula is longer than the limit of {_LONGEST_FORMULA:,} characters")
        source, self._aliases = _with_aliases(text)
        left, right = _parse(source, text)
        responses = [self._factors(term) for term in left]
        if [len(term) for term in responses] != [1] or responses[0][0].marked_categorical:
            raise ValueError(
                f"formula {quote(text)} needs one numeric response before the ~; "
                "trials and exposure are named separately"
            )
        self.response = responses[0][0]
        self.terms = [self._factors(term) for term in right]
        if not self.terms:
            raise ValueError(f"formula {quote(text)} has no terms")
        self.factors = list(dict.fromkeys(factor for term in self.terms for factor in term))

    @property
    def predictors(self) -> list[str]:
        """The columns that the terms read."""
        return list(dict.fromkeys(name for factor in self.factors for name in factor.columns))

    def _factors(self, term: Any) -> tuple[Expression, ...]:
        factors = []
        for factor in term.factors:
            text, kind = factor.expr, factor.eval_method.value
            if kind != "literal":
                if text not in self._expressions:
                    self._expressions[text] = Expression(
                        text, self._aliases, is_name=kind == "lookup"
                    )
                factors.append(self._expressions[text])
            elif text != "1":
                raise ValueError(f"formula: arithmetic with {quote(text)} belongs inside I(...)")
        return tuple(factors)


def _with_aliases(text: str) -> tuple[str, dict[str, Alias]]:
    """The formula with an ASCII identifier for each awkward name, and what each one stands for.

    formulaic's own aliases fail on keywords, and on a name that starts with another. It splits a
    Hindi name at its vowels, and Python reads µ as μ and leaf.len as an attribute.
    """
    prefix = "_column"
    while prefix in text:
        prefix += "_"
    aliases: dict[str, str] = {}
    in_backticks = set()

    def replace(match: re.Match[str]) -> str:
        string, quoted, bare, call = match.groups()
        if string or call or (bare and not _is_awkward(bare)):
            return match[0]
        name = bare or quoted
        if not bare and (not name.isidentifier() or keyword.iskeyword(name)):
            in_backticks.add(name)
        elif not bare and name.isascii():
            return str(name)
        return aliases.setdefault(name, f"{prefix}{len(aliases)}_")

    source = _STRING_OR_NAME.sub(replace, text)
    return source, {
        alias: Alias(name, f"`{name}`" if name in in_backticks else name)
        for name, alias in aliases.items()
    }


def _is_awkward(word: str) -> bool:
    """Whether a word outside backticks names a column that a parser would misread."""
    if not word.replace(".", "_").isidentifier() or word.startswith("np.") or "._" in word:
        return False
    return "." in word or not word.isascii() or word in _NOUNS


def _parse(source: str, text: str) -> tuple[list[Any], list[Any]]:
    formulaic = require("formulaic", "data")
    try:
        tree = formulaic.parser.DefaultFormulaParser().get_ast(source)
        if _symbol(tree) != "~" or len(tree.args) != 2:
            raise ValueError("it must have the form 'response ~ terms'")
        _count_products(tree)
        parsed = formulaic.Formula(source)
        return list(parsed.lhs), list(parsed.rhs)
    except (RecursionError, MemoryError):
        cause = "it is nested too deeply"
    except Exception as error:  # formulaic's parser also lets built-in errors through
        cause = str(error).partition("\n")[0]
    raise ValueError(f"formula {quote(text)} cannot be read: {cause}")


def _symbol(node: Any) -> str | None:
    return node.operator.symbol if hasattr(node, "operator") else None


def _count_products(root: Any) -> None:
    """Refuse (a + b + c)**99 and its like before their expansion takes for ever."""
    nodes = [root]
    for node in nodes:
        nodes.extend(node.args if _symbol(node) else ())
    counts: dict[int, int] = {}
    for node in reversed(nodes):
        sizes = [counts[id(argument)] for argument in node.args] if _symbol(node) else []
        match _symbol(node), sizes:
            case None, _:
                count = 1
            case (("+" | "-"), _):
                count = sum(sizes)
            case "~", _ if node is root:
                count = sum(sizes)
            case ((":" | "*" | "/" | "in"), [left, right]):
                count = left * right + (0 if _symbol(node) == ":" else left + right)
            case (("**" | "^"), [base, _]):
                power = getattr(node.args[1], "token", "")
                if not power.isdecimal() or int(power) > 9:
                    raise ValueError("a power of terms must be a whole number from 1 to 9")
                count = base ** int(power)
            case symbol, _:
                raise ValueError(f"{symbol!r} is not supported here; name each term")
        if count > _MOST_PRODUCTS:
            raise ValueError("it expands to too many terms")
        counts[id(node)] = count
