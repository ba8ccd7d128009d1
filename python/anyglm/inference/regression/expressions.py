"""The expressions of a formula, such as log(price), vetted and interpreted without `eval`.

A formula may come from a saved file, so it must not be able to run code. The grammar also keeps
each row's features a function of that row alone, which the guarantee needs.
"""

import ast
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from anyglm._base.arguments import FloatArray
from anyglm._base.messages import quote
from anyglm.inference.columns import Columns

_Evaluator = Callable[[Columns], Any]

_ONE_ARGUMENT = "abs ceil cos exp expm1 floor log log10 log1p log2 sign sin sqrt square tanh"
_FUNCTIONS: dict[str, tuple[int, Callable[..., Any]]] = {
    "I": (1, np.asarray),
    **{name: (1, getattr(np, name)) for name in _ONE_ARGUMENT.split()},
    "maximum": (2, np.maximum),
    "minimum": (2, np.minimum),
    "power": (2, np.power),
    "clip": (3, np.clip),
    "where": (3, np.where),
}
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.UAdd: np.positive,
    ast.USub: np.negative,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
_LOGICAL: dict[type[ast.AST], tuple[str, Callable[..., Any]]] = {
    ast.BitAnd: ("&", np.logical_and),
    ast.BitOr: ("|", np.logical_or),
    ast.Invert: ("~", np.logical_not),
}
_DATA_DEPENDENT = {
    *("scale", "center", "standardize", "poly", "bs", "cc", "cr", "cs", "lag"),
    *("mean", "median", "std", "min", "max", "sum", "cumsum", "rank", "shift", "diff"),
}
_HINTS = {
    "C": "C() takes one column and stands alone; give its levels, the reference first, in `levels`",
    "offset": "for Poisson, give an offset log(t) as the exposure column t. With the negative "
    "binomial or gamma the two are different models: exposure t sums t independent units, so it "
    "shrinks the relative variance too. There, write log(t) as a term",
}
_DEEPEST = 100


class Alias(NamedTuple):
    """What an identifier in a formula's source stands for."""

    column: str
    shown: str  # inside a function, in the names of terms


class Expression:
    """One factor of a formula.

    Attributes:
        text: The factor as it appears in the names of terms.
        column: The column, if the factor is nothing more than `name` or `C(name)`.
        marked_categorical: Whether it is `C(name)`.
        numeric_columns: The columns that it computes with.
        compared_text: Each (column, text) of its comparisons, as in `winner == "left"`.
    """

    def __init__(self, source: str, aliases: Mapping[str, Alias], *, is_name: bool) -> None:
        """`source` has an identifier for each awkward name; `aliases` maps them back."""
        self._names = {identifier: alias.column for identifier, alias in aliases.items()}
        text = self._names.get(source, source)
        for identifier, alias in aliases.items() if not is_name else ():
            text = text.replace(identifier, alias.shown)
        self.text = text
        self.column: str | None = text if is_name else None
        self.marked_categorical = False
        self.numeric_columns: list[str] = []
        self.compared_text: list[tuple[str, str]] = []
        self._evaluator: _Evaluator = lambda columns: columns.numbers(text)
        if is_name:
            return
        match ast.parse(source, mode="eval").body:  # formulaic has checked its syntax
            case ast.Call(func=ast.Name("C"), args=[ast.Name(name)], keywords=[]):
                self.column, self.marked_categorical = self._names.get(name, name), True
            case tree:
                self._evaluator = self._compile(tree, depth=0)

    @property
    def columns(self) -> list[str]:
        """Every column that it reads."""
        if self.column is not None:
            return [self.column]
        return [*self.numeric_columns, *(column for column, _ in self.compared_text)]

    def evaluate(self, columns: Columns) -> FloatArray:
        """Its finite value in each row."""
        with np.errstate(all="ignore"):
            values: FloatArray = self._evaluator(columns)
        if self.column is None:
            values = np.broadcast_to(values, len(columns))
            columns.refuse(~np.isfinite(values), lambda row: f"{quote(self.text)} is {values[row]}")
        return values

    def _compile(self, node: ast.expr, depth: int) -> _Evaluator:
        if depth > _DEEPEST:
            raise self._refusal("it is nested too deeply")
        match node:
            case ast.Name(name):
                column = self._names.get(name, name)
                self.numeric_columns.append(column)
                return lambda columns: columns.numbers(column)
            case ast.Constant(int() | float() as number) if abs(number) < 1e308:
                return lambda _: np.float64(number)
            case ast.Compare(
                ast.Name(name), [ast.Eq() | ast.NotEq() as test], [ast.Constant(str() as text)]
            ):
                column, negate = self._names.get(name, name), isinstance(test, ast.NotEq)
                self.compared_text.append((column, text))
                return lambda columns: (columns.equals(column, text) ^ negate).astype(np.float64)
            case ast.UnaryOp(op, operand) if type(op) in _LOGICAL:
                return self._logic(*_LOGICAL[type(op)], [operand], depth)
            case ast.BinOp(left, op, right) if type(op) in _LOGICAL:
                return self._logic(*_LOGICAL[type(op)], [left, right], depth)
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return self._apply(_OPERATORS[type(op)], [operand], depth)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return self._apply(_OPERATORS[type(op)], [left, right], depth)
            case ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
                return self._apply(_OPERATORS[type(op)], [left, right], depth)
            case ast.Call():
                return self._apply(self._function(node), node.args, depth)
        raise self._refusal("only columns, numbers, arithmetic and comparisons are allowed")

    def _apply(self, function: Callable[..., Any], nodes: list[ast.expr], depth: int) -> _Evaluator:
        arguments = [self._compile(node, depth + 1) for node in nodes]
        return lambda columns: np.asarray(
            function(*(argument(columns) for argument in arguments)), dtype=np.float64
        )

    def _logic(
        self, symbol: str, function: Callable[..., Any], nodes: list[ast.expr], depth: int
    ) -> _Evaluator:
        """On other numbers than 0 and 1, Python's operator works on bits and so would disagree."""
        operands = [self._compile(node, depth + 1) for node in nodes]

        def truth(operand: _Evaluator, columns: Columns) -> Any:
            values = np.broadcast_to(operand(columns), len(columns))
            columns.refuse(
                (values != 0) & (values != 1),
                lambda row: (
                    f"in {quote(self.text)}, {symbol} takes truth values, not {values[row]:g}; "
                    "compare first, as in (x > 0) & (z > 0), or take a bit as in flags // 4 % 2"
                ),
            )
            return values

        return lambda columns: 1.0 * function(*(truth(each, columns) for each in operands))

    def _function(self, call: ast.Call) -> Callable[..., Any]:
        match call.func:
            case ast.Name(name) | ast.Attribute(ast.Name("np"), name) if name in _FUNCTIONS:
                count, function = _FUNCTIONS[name]
                if call.keywords or len(call.args) != count:
                    raise self._refusal(f"{name}() takes {count} positional argument(s)")
                return function
            case ast.Name(name) | ast.Attribute(_, name) if name in _DATA_DEPENDENT:
                raise self._refusal(
                    f"{name}() depends on the data, so its meaning would change with each batch; "
                    "use constants chosen in advance, as in I((age - 40) / 10)"
                )
            case ast.Name(name) if name in _HINTS:
                raise self._refusal(_HINTS[name])
        raise self._refusal(f"the functions are C, {', '.join(_FUNCTIONS)}")

    def _refusal(self, cause: str) -> ValueError:
        return ValueError(f"formula: {quote(self.text)} is refused: {cause}")
