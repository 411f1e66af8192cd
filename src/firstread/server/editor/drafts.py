"""A lead's draft: changing it, bringing it up to date, and publishing it."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from django.db.models import Count, Q
from django.utils import timezone
from pydantic import ValidationError

from firstread.desk.diff import describe_changes
from firstread.desk.editor import Edit, apply_edits
from firstread.desk.folder import DESK_FILE, DeskFolder
from firstread.desk.merge import Merge
from firstread.desk.names import Document
from firstread.desk.references import find_bad_references
from firstread.desk.rewrite import editable, rewritten
from firstread.desk.schema import DeskSpec
from firstread.desk.source import Source
from firstread.desk.validation import schema_mistakes
from firstread.errors import DeskError, InputError
from firstread.server.accounts.models import Person
from firstread.server.db.locks import write_transaction
from firstread.server.desks import publishing
from firstread.server.desks.publishing import ConflictError, Files, Preview, Publication
from firstread.server.editor.example_tables import Row, changed_tables, rows_of
from firstread.server.editor.models import Draft, ExampleChange
from firstread.util.text import pluralize

# Changes a document in place. It may return edits to make afterwards, such as a move.
Change = Callable[[Document], Iterable[Edit] | None]


@dataclass(frozen=True)
class Workspace:
    """The desk as one person sees it in the editor: their draft, or else the latest version."""

    person: Person
    latest: Publication
    draft: Draft | None

    @classmethod
    def of(cls, person: Person) -> "Workspace":
        return cls(person, publishing.latest(), _open_draft(person) if person.is_lead else None)

    @property
    def text(self) -> str:
        return self.draft.text if self.draft else self.latest.text

    @property
    def base(self) -> int:
        return self.draft.base if self.draft else self.latest.number

    @property
    def stamp(self) -> str:
        """Changes whenever the draft does, or another version is published."""
        return fingerprint(self.latest.number, self.draft and self.draft.updated)

    @cached_property
    def published(self) -> DeskFolder:
        return publishing.desk_of(self.latest)

    @property
    def spec(self) -> DeskSpec:
        """Raises DeskError if the text has no desk's shape. It may name things that it lacks."""
        return spec_of(self.text)

    @cached_property
    def conflict(self) -> str | None:
        # Changes to examples are made to whichever tables are the latest.
        return publishing.conflict(self.base, [DESK_FILE]) if self.draft else None

    @cached_property
    def changes(self) -> dict[str, ExampleChange]:
        return {c.key: c for c in self.draft.changes.order_by("pk")} if self.draft else {}

    def summary(self) -> list[str]:
        """Return what the draft changes in the version that it started from."""
        if not self.draft:
            return []
        try:
            said = describe_changes(spec_of(self._base_text), self.spec)
        except DeskError:
            said = ["Changed the desk file, which has a mistake."]
        if self.text != self._base_text and not said:
            said = ["Changed the desk file's comments or layout."]
        counts = self.draft.changes.aggregate(
            added=Count("pk", filter=Q(was="")),
            relabelled=Count("pk", filter=~Q(was="") & ~Q(label="")),
            deleted=Count("pk", filter=Q(label="")),
        )
        return said + [f"{v.title()} {pluralize(n, 'example')}." for v, n in counts.items() if n]

    def edit(self, *steps: Change) -> list[str]:
        """Change the desk file, and return what changed. Raises InputError if it adds a mistake."""
        before, text = self.spec, self.text
        try:
            for step in steps:
                edits = step(document := editable(text)) or ()
                text, _ = apply_edits(rewritten(text, document), edits)
            after = spec_of(text)
        except ValidationError as error:
            raise InputError(_sentence(schema_mistakes(error.errors())[0].cause)) from None
        except DeskError as error:
            raise InputError(_sentence(error.problems[0].cause)) from None
        known = {mistake.cause for mistake in find_bad_references(before)}
        for mistake in find_bad_references(after):
            if mistake.cause not in known:
                raise InputError(_sentence(mistake.cause))
        self.save(text, self.base)
        return describe_changes(before, after)

    def save(self, text: str, base: int) -> None:
        with self.changing() as draft:
            draft.text, draft.base = text, base

    @contextmanager
    def changing(self) -> Iterator[Draft]:
        """Yield the draft, made if need be, and then save it. One that changes nothing goes."""
        with write_transaction():
            draft = _open_draft(self.person)
            if draft and (draft.text, draft.base) != (self.text, self.base):
                raise ConflictError("Your draft has just changed in another tab. Try again.")
            draft = draft or Draft.objects.create(
                person=self.person, base=self.base, text=self.text
            )
            yield draft
            draft.updated = timezone.now()
            draft.save()
            if draft.text == _text_of(draft.base) and not draft.changes.exists():
                draft.delete()

    def discard(self) -> None:
        Draft.objects.filter(person=self.person, published_as=None).delete()

    def merge(self) -> Merge:
        """Return the draft's desk file joined with the latest. Raises DeskError if it is broken."""
        spec_of(self.text)
        return Merge(self._base_text, self.text, self.latest.text, _has_a_desks_shape)

    def clashing_examples(self) -> list[tuple[Row, ExampleChange]]:
        rows = ((row, self.changes.get(row.key)) for row in rows_of(self.published))
        return [(row, c) for row, c in rows if c and c.was and row.label not in (c.was, c.label)]

    def catch_up(self, *, prefer_mine: bool) -> None:
        """Move the draft on to the latest version, keeping what each of them changed."""
        text = self.merge().text(prefer_mine=prefer_mine)
        clashing = self.clashing_examples()
        with self.changing() as draft:
            draft.text, draft.base = text, self.latest.number
            for row, change in clashing:
                change.was = row.label
                if prefer_mine:
                    change.save()
                else:
                    change.delete()

    def preview(self, days: int | None) -> Preview:
        return publishing.preview(self._files(), base=self.latest.number, days=days)

    def publish(self) -> Publication:
        if not self.draft:
            raise InputError("You have no draft to publish.")
        if self.conflict:
            raise ConflictError(self.conflict)
        made = publishing.publish(self._files(), base=self.latest.number, by=self.person.name)
        # What another tab changed meanwhile was not published, so then the draft stays open.
        same = Draft.objects.filter(pk=self.draft.pk, updated=self.draft.updated)
        same.update(published_as=made.number)
        return made

    def reopen(self, number: int) -> None:
        """Take back the draft of a version that failed."""
        with write_transaction():
            if _open_draft(self.person):
                raise InputError("You have another draft. Publish or discard that one first.")
            failed = publishing.history().filter(number=number, state=Publication.State.FAILED)
            sent = Draft.objects.filter(person=self.person, published_as__in=failed)
            if not sent.update(published_as=None):
                raise InputError(f"You have no draft of version {number} to take back.")

    @cached_property
    def _base_text(self) -> str:
        return _text_of(self.base)

    def _files(self) -> Files:
        text = {DESK_FILE: self.text.encode()} if self.text != self.latest.text else {}
        return {**text, **changed_tables(self.published, self.changes.values())}


@lru_cache(maxsize=8)
def spec_of(text: str) -> DeskSpec:
    """Return a desk that may name things which it lacks, since a form can mend that."""
    source = Source(Path(DESK_FILE), text)
    try:
        spec = DeskSpec.model_validate(source.parse())
    except ValidationError as error:
        raise DeskError(source.locate(schema_mistakes(error.errors()))) from None
    if spec.main_fact not in spec.facts:
        raise DeskError(source.locate(find_bad_references(spec)))
    return spec


def fingerprint(*parts: object) -> str:
    """Return what a page sends back, to show that what it showed is still so."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def delete_published_drafts() -> None:
    """Delete the drafts whose versions came into use."""
    states = Publication.State.ACTIVE, Publication.State.REPLACED
    Draft.objects.filter(published_as__in=publishing.history().filter(state__in=states)).delete()


def _has_a_desks_shape(document: Document) -> bool:
    try:
        DeskSpec.model_validate(document)
    except ValidationError:
        return False
    return True


def _open_draft(person: Person) -> Draft | None:
    return Draft.objects.filter(person=person, published_as=None).first()


def _text_of(number: int) -> str:
    return publishing.history().values_list("text", flat=True).get(number=number)


def _sentence(cause: str) -> str:
    return f"{cause[:1].upper()}{cause[1:]}{'' if cause.endswith('?') else '.'}"
