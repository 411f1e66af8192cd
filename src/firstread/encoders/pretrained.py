"""A pretrained encoder, from a folder or the hub, prepared once under FIRSTREAD_HOME."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from firstread.encoders.encoder import Encoder, Pooling, Style
from firstread.encoders.hub import HubModel, UnavailableError
from firstread.errors import InputError
from firstread.settings import home
from firstread.util.files import digest_files
from firstread.util.progress import Progress

TOKENIZER, CONFIG, WEIGHTS, GRAPH = (
    "tokenizer.json",
    "config.json",
    "model.safetensors",
    "model.onnx",
)
_POOLING, _PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
_SETTINGS = CONFIG, _POOLING, _PROMPTS, TOKENIZER
_GRAPHS = f"onnx/{GRAPH}", GRAPH
# Where a large ONNX model keeps its weights.
_EXTERNAL_DATA = tuple(graph + end for graph in _GRAPHS for end in ("_data", ".data"))
# Written last, so a folder that has it is complete.
_DIGEST = "sha256"
# Change it when `graph` builds other vectors.
_FORMAT = 1
_POOLINGS: dict[str, Pooling] = {"cls": "cls", "last": "last", "max": "max"}


class Pretrained:
    """An encoder by its name on the hub or, with `folder`, one that the user keeps there.

    `adapters` is a file of what tuning changed in it.
    """

    def __init__(self, name: str, folder: Path | None = None, adapters: Path | None = None) -> None:
        self._adapters = [adapters] if adapters else []
        self.name, self._folder, self._hub = name, folder, HubModel(name)
        self._own_graph, self.is_local = None, folder is not None
        if folder is None:
            self.stamp = f"{self._hub.name}@{self._hub.revision}"
        else:
            self._own_graph = next((folder / f for f in _GRAPHS if (folder / f).is_file()), None)
            model = self._own_graph or folder / WEIGHTS
            if not (model.is_file() and (folder / TOKENIZER).is_file()):
                raise InputError(f"{folder} needs a {GRAPH} or a {WEIGHTS}, and a {TOKENIZER}")
            status = model.stat()
            self.stamp = f"{model.resolve()} {status.st_size} {status.st_mtime_ns}"
        if adapters:
            self.stamp += f" {digest_files([adapters])}"
        key = hashlib.sha256(f"{_FORMAT} {self.stamp}".encode()).hexdigest()[:16]
        self._prepared = home() / "encoders" / key

    @property
    def is_ready(self) -> bool:
        """Whether it opens with nothing to download or convert."""
        return bool(self._own_graph) or (self._prepared / _DIGEST).is_file()

    def open(self, progress: Progress) -> Encoder:
        """Return the encoder. Raises UnavailableError, or InputError if it is not an encoder."""
        if self._own_graph and self._folder:
            style = _style_of(self.name, self._folder)
            return Encoder(self._own_graph, self._folder / TOKENIZER, style)
        if not self._is_whole():
            from filelock import FileLock

            self._prepared.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self._prepared.with_suffix(".lock")):
                if not self._is_whole():
                    self._prepare(progress)
        folder = self._prepared
        return Encoder(folder / GRAPH, folder / TOKENIZER, _style_of(self.name, folder))

    def _is_whole(self) -> bool:
        try:
            return (self._prepared / _DIGEST).read_bytes() == self._digest()
        except FileNotFoundError:
            return False

    def _digest(self) -> bytes:
        files = (path for path in self._prepared.rglob("*") if path.name != _DIGEST)
        return digest_files(sorted(filter(Path.is_file, files))).encode()

    def _prepare(self, progress: Progress) -> None:
        shutil.rmtree(self._prepared, ignore_errors=True)
        known = (*_SETTINGS, WEIGHTS, *_GRAPHS, *_EXTERNAL_DATA)
        if folder := self._folder:
            self._fill([f for f in known if (folder / f).is_file()], folder.joinpath, progress)
        else:
            files = self._hub.has(known)
            progress.note(
                f"Fetching the encoder {self.name} from Hugging Face, once. No ticket is sent."
            )
            self._fill(files, lambda file: self._hub.download(file, progress), progress)
        (self._prepared / _DIGEST).write_bytes(self._digest())

    def _fill(self, files: Sequence[str], fetch: Callable[[str], Path], progress: Progress) -> None:
        """Copy the settings, and then convert the weights or else copy the ONNX file."""
        from firstread.encoders.graph import is_supported

        graph = next((file for file in _GRAPHS if file in files), None)
        if TOKENIZER not in files or not (graph or WEIGHTS in files):
            raise UnavailableError(f"no {TOKENIZER}, or no weights, were found for {self.name}")
        for file in (file for file in _SETTINGS if file in files):
            _copy(fetch(file), self._prepared / file)
        if graph and not (WEIGHTS in files and is_supported(_json(self._prepared / CONFIG))):
            for file in (file for file in files if file.startswith(graph)):
                _copy(fetch(file), self._prepared / Path(file).name)
            return
        paths = self._prepared / CONFIG, fetch(WEIGHTS), self._prepared / GRAPH, *self._adapters
        progress.start(f"Converting {self.name}")
        # Apart, so that this process never holds the memory that converting takes.
        command = [sys.executable, "-P", "-m", "firstread.encoders.convert", *map(str, paths)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2] or "the conversion was killed"
            raise InputError(f"{self.name} is not an encoder that can be loaded: {cause}")


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def _style_of(name: str, folder: Path) -> Style:
    """Return the pooling and prefix that sentence-transformers' files give a model."""
    settings = _json(folder / _POOLING)
    modes = [key.removeprefix("pooling_mode_") for key, value in settings.items() if value is True]
    modes.append(str(settings.get("pooling_mode")))
    pooling = next(
        (p for start, p in _POOLINGS.items() for m in modes if m.startswith(start)), None
    )
    prompts = (usage := _json(folder / _PROMPTS)).get("prompts") or {}
    prefix = prompts.get("classification") or prompts.get(usage.get("default_prompt_name"))
    # The E5 models ask for theirs only in their model cards.
    e5 = "query: " if re.search(r"\be5-(small|base|large)", name) else ""
    return Style(pooling or "mean", prefix or e5)


def _json(path: Path) -> dict[str, Any]:
    with suppress(FileNotFoundError):
        try:
            return dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError) as error:
            raise InputError(f"{path} is not a model's settings: {error}") from None
    return {}
