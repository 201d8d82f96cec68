"""What a page may ask of a lab."""

from typing import Any, Literal
from urllib.parse import parse_qsl

from pydantic import BaseModel, ConfigDict, Field


def settings_in(query: str) -> dict[str, str]:
    return dict(parse_qsl(query, keep_blank_values=True))


class _Checked(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Opening(_Checked):
    """Show a lab: the one that `token` names if the host still has it, or else a new one."""

    name: str
    view: Literal["view", "hero"] = "view"
    settings: list[str] = Field(default=[], max_length=4)  # query strings, each laid over the last
    token: str = ""
    shows: list[str] = Field(default=[], max_length=200)  # a figure's parts and controls; or else all


class Move(_Checked):
    """One thing that the reader did. Settings are written as query strings."""

    count: int = Field(default=0, ge=0, le=2**31)  # by which a move that is sent again is known
    settings: str = ""
    action: str = ""
    arguments: list[Any] = []
    edition: int | None = None  # of the lab's subject, in the part of the page that gave the arguments
    pointing: bool = False  # the action only follows the pointer
    phrase: list[str] = Field(default=[], max_length=200)  # a lesson's settings, then its phrases so far
    earlier: str = ""  # the link to work of an earlier visit, which then counts as displaced
    take_back: bool = False  # to what a phrase or a preset displaced
    refusal: str = ""  # why the move did not arrive whole
    _upload: object = None  # a file counts as under way for as long as its move waits


class Request(_Checked):
    """The header of every packet from a page. A file follows in pieces, ahead of its move."""

    slot: str = Field(max_length=40)  # chosen at random by the page, for each of its labs
    open: Opening | None = None
    move: Move | None = None
    file_size: int | None = Field(default=None, ge=0)
    received: int = Field(default=0, ge=0)  # frames since the last request
    watching: bool = True
    close: bool = False
