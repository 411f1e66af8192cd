"""Finding a desk's encoder: its own tuned one, or a pretrained one in a folder or on the hub."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from firstread.desk.folder import DeskFolder
from firstread.desk.source import Mistake
from firstread.errors import DeskError, FirstreadError
from firstread.readers.local.encoder import Encoder
from firstread.util.progress import Progress

TUNED_FILE = Path("model", "encoder.onnx")
_MODEL_FILES = ("onnx/model.onnx", "model.onnx")
_TOKENIZER_FILE = "tokenizer.json"
_HUB_FILES = _MODEL_FILES[0], _TOKENIZER_FILE


class UnavailableError(FirstreadError):
    """The hub cannot be reached, or does not have the model."""


@dataclass(frozen=True)
class EncoderFiles:
    model: Path
    tokenizer: Path | None = None

    def open(self) -> Encoder:
        return Encoder(self.model, self.tokenizer)

    @property
    def stamp(self) -> str:
        """A string that changes when the model's file does, made without reading it."""
        status = self.model.stat()
        return f"{self.model.resolve()} {status.st_size} {status.st_mtime_ns}"


def tuned_encoder(desk: DeskFolder) -> EncoderFiles:
    """Return the desk's tuned encoder, or raise DeskError if it is not the pinned file."""
    path = desk.path / TUNED_FILE
    if not path.is_file():
        raise _mistake(desk, "tuned", f"{TUNED_FILE} is missing; restore it, or remove this line")
    with path.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    if digest != desk.spec.reader.tuned:
        raise _mistake(desk, "tuned", f"{TUNED_FILE} is not the pinned file: its hash is {digest}")
    return EncoderFiles(path)


def encoder_in_folder(desk: DeskFolder, name: str) -> EncoderFiles | None:
    """Return the encoder in a folder, relative to the desk. None if `name` is for the hub."""
    folder = desk.path / Path(name).expanduser()
    if not folder.is_dir():
        if name.startswith((".", "/", "~")) or name.count("/") > 1:
            raise _mistake(desk, "encoder", f"there is no folder {folder}")
        return None
    model = next((folder / file for file in _MODEL_FILES if (folder / file).is_file()), None)
    if not model or not (folder / _TOKENIZER_FILE).is_file():
        raise _mistake(desk, "encoder", f"{folder} needs a model.onnx and a {_TOKENIZER_FILE}")
    return EncoderFiles(model, folder / _TOKENIZER_FILE)


def encoder_on_hub(name: str, progress: Progress) -> EncoderFiles:
    """Return the encoder, downloading it the first time. Raises UnavailableError."""
    from huggingface_hub import hf_hub_download

    try:
        if files := downloaded_encoder(name):
            return files
        progress.note(f"Downloading the encoder {name} from Hugging Face. No ticket is sent.")
        return EncoderFiles(*(Path(str(hf_hub_download(name, file))) for file in _HUB_FILES))
    # The hub's client lets its HTTP library's errors through as well as its own.
    except Exception as error:
        cause = f"{name} could not be downloaded ({type(error).__name__})"
        raise UnavailableError(cause) from error


def downloaded_encoder(name: str) -> EncoderFiles | None:
    """Return the encoder if it is already in the hub's local cache, else None."""
    from huggingface_hub import try_to_load_from_cache

    found = [try_to_load_from_cache(name, file) for file in _HUB_FILES]
    paths = [Path(path) for path in found if isinstance(path, str)]
    return EncoderFiles(*paths) if len(paths) == len(found) else None


def _mistake(desk: DeskFolder, key: str, cause: str) -> DeskError:
    return DeskError(desk.source.locate([Mistake(("reader", key), cause)]))
