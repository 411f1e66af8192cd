"""The settings that connectors of a kind share. Each connector's `Settings` extends one."""

from typing import Annotated, ClassVar

from pydantic import Field, HttpUrl, ValidationInfo, field_validator

from firstread.connectors.http import url_problem
from firstread.desk.fields import Name, Section


class ConnectorSettings(Section):
    type: Name
    timeout_seconds: Annotated[float, Field(gt=0, le=300)] = 20


class PolledSettings(ConnectorSettings):
    poll_seconds: Annotated[float, Field(ge=0.1)] = 60


class MailboxSettings(PolledSettings):
    quiet_hours: Annotated[float, Field(gt=0)] = 24
    """An alarm is raised when no mail has come for this long."""


class HelpdeskSettings(PolledSettings):
    has_tags: ClassVar[bool] = True

    allow_plain_http: bool = False
    url: HttpUrl
    queues: dict[Name, Name] = Field(default_factory=dict)
    """For each of the desk's queues, the helpdesk's group."""
    priorities: dict[Name, Name] = Field(default_factory=dict)

    @field_validator("url")
    @classmethod
    def _is_safe(cls, url: HttpUrl, info: ValidationInfo) -> HttpUrl:
        if problem := url_problem(url, info.data.get("allow_plain_http", False)):
            raise ValueError(problem)
        return url
