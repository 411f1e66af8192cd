"""Seeing what a draft would do, and publishing it. The YAML page shows the same for any text."""

from pathlib import Path
from textwrap import shorten
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect

from firstread.desk.diff import NOUNS
from firstread.desk.editor import ABSENT
from firstread.desk.folder import DESK_FILE
from firstread.desk.layout import inline
from firstread.desk.merge import Clash
from firstread.desk.source import Source
from firstread.errors import InputError, Problem
from firstread.server.desks import publishing
from firstread.server.desks.publishing import ConflictError, Preview, Publication
from firstread.server.editor.cases import failing_cases, remove_case, update_case
from firstread.server.editor.drafts import Workspace, fingerprint
from firstread.server.editor.forms import PERIODS, DraftForm, PeriodForm, YamlForm
from firstread.server.editor.views.frame import editor_view, show, tell_saved
from firstread.server.pages import errors_as_messages, errors_of, validated
from firstread.tickets.replay.report import headline, sections

_MOST_CLASHES_SHOWN = 30


@editor_view("GET", "POST")
def publish_page(request: HttpRequest, desk: Workspace) -> HttpResponse:
    if request.method == "POST":
        with errors_as_messages(request):
            return _act(request, desk, **validated(DraftForm(request.POST)))
        return redirect("desk-publish")
    if not desk.draft:
        return show(request, desk, "publish", "", {})
    if desk.conflict:
        return show(request, desk, "conflict", "", _conflict_context(desk))
    form = PeriodForm(request.GET)
    days = form.cleaned_data["days"] if form.is_valid() else None
    preview = desk.preview(days)
    context = {
        **_preview_context(preview),
        "cases": failing_cases(preview.spec, preview.failing_cases) if preview.spec else [],
        "summary": desk.summary(),
        "periods": PERIODS.items(),
        "days": str(days or ""),
    }
    return show(request, desk, "publish", "", context)


def _act(
    request: HttpRequest, desk: Workspace, action: str, number: int | None, seen: str
) -> HttpResponse:
    if action == "reopen":
        desk.reopen(number or 0)
        return redirect("desk-publish")
    if seen != desk.stamp:
        raise InputError("The desk or your draft changed while you were looking. Look again.")
    if action == "publish":
        return announce(request, desk.publish())
    if action == "discard":
        desk.discard()
        messages.success(request, "Your draft was discarded.")
        return redirect("desk")
    if action in ("mine", "theirs"):
        desk.catch_up(prefer_mine=action == "mine")
        messages.success(request, f"Your draft now starts from version {desk.latest.number}.")
    elif number is None or number >= len(desk.spec.cases):
        raise InputError("The desk has no such case.")
    elif action == "update-case":
        tell_saved(request, desk.edit(lambda document: update_case(document, desk.spec, number)))
    else:
        tell_saved(request, desk.edit(lambda document: remove_case(document, number)))
    return redirect("desk-publish")


def announce(request: HttpRequest, made: Publication) -> HttpResponse:
    """Go to the versions, which show whether this one is in use yet."""
    messages.success(request, f"Published version {made.number}.")
    return redirect("desk-versions")


def _conflict_context(desk: Workspace) -> dict[str, object]:
    main = desk.spec.main_fact
    since = publishing.history().filter(number__gt=desk.base).defer("text", "files").reverse()
    clashes = [_clash_words(main, clash) for clash in desk.merge().clashes]
    clashes += [
        ("An example's theme", change.label or "deleted", row.label)
        for row, change in desk.clashing_examples()
    ]
    return {
        "since": since.exclude(state=Publication.State.FAILED),
        "summary": desk.summary(),
        "clashes": clashes[:_MOST_CLASHES_SHOWN],
        "more_clashes": max(len(clashes) - _MOST_CLASHES_SHOWN, 0),
    }


def _clash_words(main_fact: str, clash: Clash) -> tuple[str, ...]:
    path = clash.path
    if path[:3] == ("facts", main_fact, "values"):
        path = ("themes", *path[3:])
    nouns: dict[Any, str] = NOUNS
    where = ", ".join([" ".join([nouns.get(path[0], path[0]), *path[1:2]]), *path[2:]])
    sides = (clash.mine, clash.theirs)
    return where, *("removed" if s is ABSENT else shorten(inline(s), 200) for s in sides)


def _preview_context(preview: Preview) -> dict[str, object]:
    context: dict[str, object] = {
        "problems": preview.problems,
        "is_broken": preview.replay is None,
        "can_publish": not (preview.problems or preview.failing_cases),
    }
    if result := preview.replay:
        context |= {
            "headline": headline(result),
            "counts": dict(result.counts),
            "sections": list(sections(result)),
            "notes": result.notes,
            "has_costly": any(map(result.changed.is_costly, result.changed.queues)),
        }
    return context


@editor_view("GET", "POST", auditors_post=True)
def yaml_page(request: HttpRequest, desk: Workspace) -> HttpResponse:
    """Replay the text that is posted. A lead's is saved as their draft, and an auditor's is not."""
    context: dict[str, object] = {"periods": PERIODS.items(), "text": desk.text, "base": desk.base}
    if request.method == "POST":
        form = YamlForm(request.POST)
        context |= {"text": form["draft"].value() or "", "days": form["days"].value()}
        if not form.is_valid():
            problems = [Problem(DESK_FILE, None, cause) for cause in errors_of(form)]
            context |= {"problems": problems, "is_broken": True}
        else:
            text, base = form.cleaned_data["draft"], _base_of(desk, form)
            try:
                desk = _saved(desk, form) if desk.person.is_lead else desk
            except ConflictError as error:
                context["unsaved"] = f"{error} Press the button again to replace it with this."
            context |= {"base": base, **_replayed(text, base, form.cleaned_data["days"])}
    context["seen"] = fingerprint(desk.text)
    return show(request, desk, "yaml", "replay", context)


@editor_view("POST")
def save_yaml(request: HttpRequest, desk: Workspace) -> HttpResponse:
    """Save what is being typed, mistakes and all."""
    form = YamlForm(request.POST)
    try:
        validated(form)
        return JsonResponse({"seen": fingerprint(_saved(desk, form).text)})
    except InputError as error:
        return JsonResponse({"problem": str(error)})


def _base_of(desk: Workspace, form: YamlForm) -> int:
    """Return the version that the text was typed over, which may no longer be the latest."""
    base: int | None = form.cleaned_data["base"]
    return base if base and publishing.history().filter(number=base).exists() else desk.base


def _saved(desk: Workspace, form: YamlForm) -> Workspace:
    text, seen = form.cleaned_data["draft"], form.cleaned_data["seen"]
    if desk.draft and text != desk.text and seen and seen != fingerprint(desk.text):
        raise ConflictError("Your draft was changed in another tab.")
    desk.save(text, _base_of(desk, form))
    return Workspace.of(desk.person)


def _replayed(text: str, base: int, days: int | None) -> dict[str, object]:
    preview = publishing.preview({DESK_FILE: text.encode()}, base=base, days=days)
    problems = [*preview.problems, *Source(Path(DESK_FILE), text).locate(preview.failing_cases)]
    return _preview_context(preview) | {"problems": problems, "summary": preview.summary}
