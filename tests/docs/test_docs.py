"""The manual's code runs, its links lead somewhere, and the docstrings' examples are true."""

import doctest
import importlib
import pkgutil
import re
import sys
import textwrap
from pathlib import Path
from urllib.parse import unquote

import anyglm
import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md")])
MODULES = ["anyglm"] + [
    module.name
    for module in pkgutil.walk_packages(anyglm.__path__, "anyglm.")
    if not module.name.endswith(("__main__", "._core"))
]

FENCE = re.compile(r"^( *)(`{3,})(\w*)[^\n]*\n(.*?)^ *\2 *$", re.MULTILINE | re.DOTALL)
NOT_RUN = re.compile(r"<!-- not run: \S[^\n]*-->\s*\Z")
LINK = re.compile(r"\]\(([^)\s]+)[^)]*\)|(?:src|href)=\"([^\"]+)\"|^\[[^\]]+\]: +(\S+)", re.M)


def python_blocks(text):
    """The code to run, padded so that a traceback gives the page's own line numbers."""
    for match in FENCE.finditer(text):
        if match[3] in ("python", "py") and not NOT_RUN.search(text[: match.start()]):
            yield "\n" * text.count("\n", 0, match.start(4)) + textwrap.dedent(match[4])


def run_doctests(tests):
    runner, report = doctest.DocTestRunner(), []
    for test in tests:
        runner.run(test, out=report.append, clear_globs=False)
    assert runner.failures == 0, "".join(report)


def run_page(page):
    namespace = {"__name__": "__main__"}
    for code in python_blocks(page.read_text(encoding="utf-8")):
        if code.lstrip().startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(code, namespace, page.name, str(page), 0)
            run_doctests([test])
            namespace.update(test.globs)
        else:
            exec(compile(code, str(page), "exec"), namespace)


def anchors(page):
    """The fragments that GitHub gives to the page's headings."""
    prose = FENCE.sub("", page.read_text(encoding="utf-8"))
    headings = re.findall(r"^#+ +(.*?) *$", prose, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    for link in ("".join(groups) for groups in LINK.findall(prose)):
        if re.match(r"[a-z]+:", link):
            continue
        path, _, fragment = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (
            fragment and target.suffix == ".md" and fragment not in anchors(target)
        ):
            yield link


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")


def each_page(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda p: p.relative_to(ROOT).as_posix())


class Finder(doctest.DocTestFinder):
    """A public class is named by its public path, so its own module is found from its source."""

    def _from_module(self, module, obj):
        if isinstance(obj, type):
            source = Path(module.__file__).read_text(encoding="utf-8")
            return re.search(rf"^class {obj.__name__}\b", source, re.MULTILINE) is not None
        return super()._from_module(module, obj)


def examples(module):
    found = Finder().find(importlib.import_module(module))
    return [test for test in found if test.examples]


@each_page([page for page in PAGES if any(python_blocks(page.read_text(encoding="utf-8")))])
def test_code_runs(page):
    run_page(page)


@each_page(PAGES)
def test_links_resolve(page):
    assert list(broken_links(page)) == []


@pytest.mark.parametrize("name", [name for name in MODULES if examples(name)])
def test_docstring_examples(name):
    run_doctests(examples(name))


def test_a_wrong_page_is_caught(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A `b` c\n[fine](#a-b-c) [gone](other.md) [lost](page.md#d)\n"
        "```python\nx = 1\n```\n"
        "<!-- not run: needs a file -->\n```python\nopen('none')\n```\n"
        "```python\n>>> x\n1\n```\n"
        "- item\n  ```python\n  1 / (x - 1)\n  ```\n"
    )
    assert list(broken_links(page)) == ["other.md", "page.md#d"]
    with pytest.raises(ZeroDivisionError) as caught:
        run_page(page)
    assert caught.traceback[-1].lineno + 1 == 16
    page.write_text("```python\n>>> 1\n2\n```\n")
    with pytest.raises(AssertionError, match="Expected"):
        run_page(page)
