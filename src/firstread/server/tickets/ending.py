"""How a ticket ended."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from firstread.desk.sections import Remedy


class Outcome(BaseModel):
    """Only the fields that are given replace what was recorded before."""

    model_config = ConfigDict(extra="forbid")

    exchanges: Annotated[int, Field(ge=0, le=100_000)] | None = None
    answer: Annotated[str, Field(max_length=20_000)] | None = None
    remedy: Remedy | None = None
    at_risk: bool = False
    lost: bool = False
    resolved: bool = False
