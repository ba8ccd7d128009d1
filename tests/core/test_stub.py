"""The stubs declare what the compiled module holds: names, bases and numbers of arguments."""

import ast
import re
from pathlib import Path

from anyglm import _core


def declared(body, is_class=False):
    members = {}
    for node in body:
        if isinstance(node, ast.ClassDef):
            members[node.name] = [base.id for base in node.bases], declared(node.body, True)
        elif isinstance(node, ast.FunctionDef):
            count = len(node.args.posonlyargs + node.args.args) - is_class
            members[node.name] = "property" if node.decorator_list else count
        elif isinstance(node, ast.AnnAssign) and node.value is None:
            kind = getattr(node.annotation, "slice", node.annotation)  # of a ClassVar
            members[node.target.id] = kind.id
    return members


def compiled(owner):
    if hasattr(owner, "__members__"):  # an enum
        return dict.fromkeys(owner.__members__, owner.__name__)
    members = {}
    for name, value in vars(owner).items():
        if name.startswith("_") and not (name == "__init__" and "(self: " in value.__doc__):
            continue
        if isinstance(value, type):
            bases = [base.__name__ for base in value.__bases__ if hasattr(_core, base.__name__)]
            members[name] = bases, compiled(value)
        elif callable(value):  # pybind11 opens the docstring with the signature
            members[name] = len(re.findall(r"\b(?!self)\w+: ", value.__doc__.splitlines()[0]))
        else:
            members[name] = type(value).__name__
    return members


def test_the_stub_matches_the_module():
    stubs = Path(_core.__file__).with_name("_core").glob("*.pyi")
    body = [node for stub in stubs for node in ast.parse(stub.read_text()).body]
    assert declared(body) == compiled(_core)
