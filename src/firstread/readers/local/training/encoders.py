"""A desk's encoders, as its `reader` settings name them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from firstread.desk.folder import DeskFolder
from firstread.desk.source import Mistake
from firstread.encoders import ENGLISH_ENCODER, MULTILINGUAL_ENCODER
from firstread.encoders.encoder import Encoder
from firstread.encoders.pretrained import Pretrained
from firstread.errors import DeskError, InputError
from firstread.language.codes import ENGLISH
from firstread.language.detection import is_in_none_of
from firstread.util.progress import Progress

# By the setting that pins each.
TUNED_FILES = {
    "tuned": Path("model", "encoder.onnx"),
    "tuned_multilingual": Path("model", "multilingual.safetensors"),
}


@dataclass(frozen=True)
class Tuned:
    """A whole tuned encoder, in one file."""

    path: Path
    stamp: str
    """The file's SHA-256, which a copy of the desk shares."""
    is_ready = is_local = True

    def open(self, progress: Progress) -> Encoder:
        return Encoder(self.path)


def encoder_for(texts: Sequence[str]) -> str:
    """Return the English encoder, which is the better one, unless most texts are not English."""
    others = sum(is_in_none_of([ENGLISH], text) for text in texts)
    return MULTILINGUAL_ENCODER if 2 * others > len(texts) else ENGLISH_ENCODER


def main_encoder(desk: DeskFolder) -> Tuned | Pretrained | None:
    """Return the desk's tuned encoder, or else its pretrained one. Raises DeskError."""
    path, pin = _pinned_file(desk, "tuned"), desk.spec.reader.tuned
    return Tuned(path, pin) if path and pin else pretrained_encoder(desk)


def pretrained_encoder(desk: DeskFolder) -> Pretrained | None:
    name = desk.spec.reader.encoder
    return _pretrained(desk, "encoder", name) if name else None


def multilingual_encoder(desk: DeskFolder, adapters: Path | None = None) -> Pretrained | None:
    """Return the encoder for other languages. A desk that reads by words alone has none."""
    settings = desk.spec.reader
    if not (settings.multilingual and (settings.encoder or settings.tuned)):
        return None
    adapters = adapters or _pinned_file(desk, "tuned_multilingual")
    return _pretrained(desk, "multilingual", settings.multilingual, adapters)


def _pretrained(desk: DeskFolder, key: str, name: str, adapters: Path | None = None) -> Pretrained:
    folder = desk.home / Path(name).expanduser()
    if not folder.is_dir():
        if name.startswith((".", "/", "~")) or name.count("/") > 1:
            raise _mistake(desk, key, f"there is no folder {folder}")
        return Pretrained(name, adapters=adapters)
    try:
        return Pretrained(name, folder, adapters)
    except InputError as error:
        raise _mistake(desk, key, str(error)) from None


def _pinned_file(desk: DeskFolder, key: str) -> Path | None:
    """Return the file that a setting pins, or raise DeskError if it is not that file."""
    if not (pin := getattr(desk.spec.reader, key)):
        return None
    path = desk.path / (file := TUNED_FILES[key])
    if not path.is_file():
        raise _mistake(desk, key, f"{file} is missing; restore it, or remove this line")
    with path.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    if digest != pin:
        raise _mistake(desk, key, f"{file} is not the pinned file: its hash is {digest}")
    return path


def _mistake(desk: DeskFolder, key: str, cause: str) -> DeskError:
    return DeskError(desk.source.locate([Mistake(("reader", key), cause)]))
