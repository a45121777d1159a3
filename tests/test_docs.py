"""The manual's examples run, and its links lead somewhere."""

import re
import shutil
import sys
from pathlib import Path
from types import ModuleType
from urllib.parse import unquote, urlsplit

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(
    r"^(?P<indent> *)```(?P<language>\w*)[^\n]*\n(?P<code>.*?)^ *```", re.DOTALL | re.MULTILINE
)
LINK = re.compile(r"""\]\(([^)\s]+)|\b(?:src|href)="([^"]+)"|^\[[^\]]+\]: +(\S+)""", re.MULTILINE)


def examples(page):
    """Each python block, padded so that a traceback gives the page's own line numbers."""
    text = page.read_text(encoding="utf-8")
    return [
        "\n" * text.count("\n", 0, block.start("code")) + re.sub(f"(?m)^{block['indent']}", "", block["code"])
        for block in FENCE.finditer(text)
        if block["language"] == "python"
    ]


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ +(.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    broken = []
    for link in map("".join, LINK.findall(re.sub(r"`[^`\n]*`", "", prose(page)))):
        parts = urlsplit(link)
        target = page.parent / unquote(parts.path) if parts.path else page
        if not parts.scheme and not (
            target.exists()
            and (not parts.fragment or target.suffix != ".md" or parts.fragment in anchors(target))
        ):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.stem)
def test_a_pages_examples_run_in_order(page, demo_run, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(demo_run[0], tmp_path / "demo"))
    monkeypatch.setenv("LIPFOLD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("MPLBACKEND", "agg")
    module = ModuleType("manual")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for code in examples(page):
        exec(compile(code, str(page), "exec"), vars(module))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_links_and_pictures_exist(page):
    assert broken_links(page) == []


def test_the_checks_find_what_is_wrong(tmp_path):
    page = tmp_path / "page.md"
    links = '[a](#a-title) [b](gone.md) ![c](page.md#gone) <img src="gone.png">'
    links += " [d](https://example.org) `x[0](y)`"
    page.write_text(f"# A title\n{links}\n```py\nno\n```\n- item\n  ```python\n  yes[0](1)\n  ```\n")
    assert broken_links(page) == ["gone.md", "page.md#gone", "gone.png"]
    assert examples(page) == ["\n" * 7 + "yes[0](1)\n"]
