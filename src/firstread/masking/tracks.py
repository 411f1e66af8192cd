"""Finding magnetic-stripe data, as a swipe into a text box or a terminal's log leaves it."""

import re
from collections.abc import Iterator

from firstread.masking.issuers import has_issuer
from firstread.masking.text import Secret, last_four_mask

_YEAR_AND_MONTH = r"\d\d(?:0[1-9]|1[0-2])"
# Free-form data may hold spaces only where an end sentinel shows how far it goes.
_TRACK_1 = re.compile(
    r"(?:%?b|(?<!\d))(?P<card>\d(?: ?\d){11,18})\^[^^]{0,40}\^"
    r"(?:[\da-z ^]{0,60}\?|\d[\da-z]{0,60}+)"
)
# A chip's copy of track 2 is in hexadecimal: D for the separator and F for padding.
_TRACK_2 = re.compile(
    rf"(?P<sentinel>;)?(?<!\d)(?P<card>(?:57[01][\da-f])?\d{{12,19}})[=d]{_YEAR_AND_MONTH}"
    r"\d{0,30}+(?:f?\?|f?(?![a-z\d]))"
)
_CHIP_TAG = re.compile(r"^57[01][\da-f](?=\d{15})")


def find_tracks(text: str) -> Iterator[Secret]:
    for track in _TRACK_1.finditer(text):
        yield _secret(track)
    for track in _TRACK_2.finditer(text):
        if track["sentinel"] or has_issuer(_CHIP_TAG.sub("", track["card"])):
            yield _secret(track)


def _secret(track: re.Match[str]) -> Secret:
    return Secret(*track.span(), last_four_mask("track data, card", track["card"].replace(" ", "")))
