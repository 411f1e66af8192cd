"""The manual names only what exists, and leaves out no command or page."""

import re
from functools import cache
from pathlib import Path

import pytest
from typer.main import get_command

from firstread.cli import app

ROOT = Path(__file__).parents[1]
README, INDEX = ROOT / "README.md", ROOT / "docs" / "README.md"
PAGES = [README, *sorted((ROOT / "docs").rglob("*.md"))]
FENCED = re.compile(r"^```\w*\n(.*?)^```", re.MULTILINE | re.DOTALL)
INLINE = re.compile(r"`([^`]+)`")
CALL = re.compile(r"(?:^|[|(] ?|=\S+ |\.venv/bin/)firstread +([a-z][^#|>)]*)")
OPTION = re.compile(r"(?<!\S)--[a-z][a-z-]*")
CLI = get_command(app)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@cache
def prose_of(page):
    return FENCED.sub("", page.read_text("utf-8"))


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def code_in(page):
    blocks = "\n".join(FENCED.findall(page.read_text("utf-8"))).replace("\\\n", " ")
    return [*blocks.splitlines(), *INLINE.findall(prose_of(page).replace("\n", " "))]


def options_of(command):
    return {
        "--help",
        *(name for each in command.params for name in each.opts + each.secondary_opts),
    }


def commands_under(group, path=()):
    for name, command in getattr(group, "commands", {}).items():
        yield (*path, name), command
        yield from commands_under(command, (*path, name))


def links_on(page):
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose_of(page))


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


def is_understood(call):
    command, words = CLI, call.split()
    while hasattr(command, "commands") and words and words[0][0].isalpha():
        if not (command := command.commands.get(words.pop(0))):
            return False
    return options_of(command).issuperset(OPTION.findall(call))


@each_page
def test_every_relative_link_and_anchor_resolves(page):
    assert [link for link in links_on(page) if not leads_somewhere(page, link)] == []


def test_the_readme_leads_to_an_index_of_every_page():
    listed = {(INDEX.parent / link.partition("#")[0]).resolve() for link in links_on(INDEX)}
    assert "docs/README.md" in links_on(README)
    assert {page.resolve() for page in PAGES if page not in (README, INDEX)} - listed == set()


@each_page
def test_every_call_has_a_real_command_and_its_own_options(page):
    calls = [call for code in code_in(page) for call in CALL.findall(code)]
    assert [call for call in calls if not is_understood(call)] == []


def test_every_command_is_on_some_page():
    pages = ["\n".join(code_in(page)) for page in PAGES]

    def is_shown(name, *below):
        wanted = [rf"firstread {name}\b", *(rf"(?m)(^|{name} ){each}\b" for each in below)]
        return any(all(re.search(each, code) for each in wanted) for code in pages)

    assert [path for path, _ in commands_under(CLI) if not is_shown(*path)] == []
