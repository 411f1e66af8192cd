"""The menus and notices that frame every page."""

from dataclasses import dataclass

from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from firstread.server.accounts.permissions import (
    EVERYONE,
    LEADS,
    LEADS_AND_AUDITORS,
    current_person,
)
from firstread.server.desks.live import live
from firstread.server.incidents.models import Incident
from firstread.server.review.services import count_waiting
from firstread.server.sync.status import notices

# By menu: each page's URL name, its label, the key that follows "g", and who sees it.
_PAGES = {
    "": (
        ("board", "Board", "b", EVERYONE),
        ("held", "Held", "h", EVERYONE),
        ("incidents", "Incidents", "i", EVERYONE),
        ("reports", "Reports", "r", EVERYONE),
        ("try", "Try", "t", EVERYONE),
    ),
    "Rules": (
        ("rulebook", "Rulebook", "u", EVERYONE),
        ("desk", "Edit the desk", "e", LEADS_AND_AUDITORS),
        ("replay", "Replay", "y", LEADS_AND_AUDITORS),
        ("review", "Monthly review", "m", LEADS_AND_AUDITORS),
        ("findings", "Findings", "f", EVERYONE),
    ),
    "Manage": (
        ("learning", "Learning", "l", LEADS_AND_AUDITORS),
        ("automation", "Automation", "a", LEADS_AND_AUDITORS),
        ("connectors", "Connectors", "c", EVERYONE),
        ("people", "People", "p", LEADS),
        ("audit", "Audit", "d", LEADS_AND_AUDITORS),
    ),
}
_INCIDENTS_SHOWN = 3


@dataclass(frozen=True, slots=True)
class Link:
    label: str
    url: str
    key: str
    is_current: bool


@dataclass(frozen=True, slots=True)
class Menu:
    label: str
    links: list[Link]

    @property
    def is_folded(self) -> bool:
        return bool(self.label) and len(self.links) > 1

    @property
    def is_current(self) -> bool:
        return any(link.is_current for link in self.links)


def frame(request: HttpRequest) -> dict[str, object]:
    """Return the context of `base.html`, and show times in the desk's zone."""
    # A request that is refused early, as for its host, has no user.
    if not (hasattr(request, "user") and request.user.is_authenticated):
        return {}
    spec = live.current.spec
    timezone.activate(spec.zone)
    proposed = Incident.objects.filter(state=Incident.State.PROPOSED).order_by("-pk")
    menus = [Menu(label, _links(request, label)) for label in _PAGES]
    return {
        "spec": spec,
        "desk_problem": live.problem,
        "connector_notices": notices,
        "changes_waiting": count_waiting,
        "page_menus": menus,
        "navigation": [link for menu in menus for link in menu.links],
        "proposed_incidents": proposed[:_INCIDENTS_SHOWN],
    }


def _links(request: HttpRequest, menu: str) -> list[Link]:
    role, links = current_person(request).role, []
    path = "/" if request.path.startswith("/tickets/") else request.path
    for name, label, key, roles in _PAGES[menu]:
        if role in roles:
            url = reverse(name)
            links.append(Link(label, url, key, path == url or path.startswith(f"{url}/")))
    return links
