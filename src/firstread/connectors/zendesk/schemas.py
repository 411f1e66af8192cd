"""The parts of Zendesk's replies that are used."""

from pydantic import BaseModel

from firstread.connectors.helpdesk import Time

_SYSTEM_USER = -1


class User(BaseModel):
    id: int
    email: str | None = None
    role: str | None = None


class Group(BaseModel):
    id: int
    name: str
    deleted: bool = False


class Metrics(BaseModel):
    solved_at: Time | None = None


class Ticket(BaseModel):
    subject: str | None = None
    status: str
    requester_id: int | None = None
    group_id: int | None = None
    priority: str | None = None
    tags: list[str] = []
    created_at: Time
    updated_at: Time
    metric_set: Metrics | None = None

    @property
    def stamp(self) -> str:
        return self.updated_at.isoformat().replace("+00:00", "Z")


class Shown(BaseModel):
    ticket: Ticket
    users: list[User] = []
    groups: list[Group] = []
    metric_sets: list[Metrics] = []


class Attachment(BaseModel):
    file_name: str


class _Source(BaseModel):
    rel: str | None = None


class Via(BaseModel):
    channel: str | int | None = None
    source: _Source = _Source()


class Comment(BaseModel):
    id: int
    author_id: int | None = None
    body: str | None = None
    html_body: str | None = None
    public: bool
    created_at: Time
    attachments: list[Attachment] = []
    via: Via | None = None

    @property
    def is_automatic(self) -> bool:
        """Whether Zendesk itself wrote it, for a trigger, an automation or a merge."""
        via = self.via or Via()
        return self.author_id == _SYSTEM_USER or via.channel == "rule" or via.source.rel == "merge"


class _Meta(BaseModel):
    has_more: bool


class _Links(BaseModel):
    next: str | None = None


class Listing(BaseModel):
    meta: _Meta
    links: _Links


class Comments(Listing):
    comments: list[Comment]
    users: list[User] = []


class Groups(Listing):
    groups: list[Group]


class _Exported(BaseModel):
    id: int


class Export(BaseModel):
    tickets: list[_Exported]
    after_cursor: str | None = None
    end_of_stream: bool
