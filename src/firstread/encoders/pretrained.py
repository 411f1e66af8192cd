"""A pretrained encoder, from a folder or the hub, prepared once under FIRSTREAD_HOME."""

import hashlib
import shutil
import subprocess
import sys
from collections.abc import Callable, Collection
from pathlib import Path

from firstread.encoders.config import CONFIG, JSON_FILES, most_tokens, read_json, style_of
from firstread.encoders.encoder import Encoder
from firstread.encoders.hub import HubModel, UnavailableError
from firstread.errors import InputError
from firstread.settings import home
from firstread.util.files import digest_files
from firstread.util.progress import Progress

TOKENIZER, WEIGHTS, GRAPH = "tokenizer.json", "model.safetensors", "model.onnx"
_SETTINGS = *JSON_FILES, TOKENIZER
_GRAPHS = f"onnx/{GRAPH}", GRAPH
# Where a large ONNX model keeps its weights.
_EXTERNAL_DATA = tuple(graph + end for graph in _GRAPHS for end in ("_data", ".data"))
_SHARDS = f"{WEIGHTS}.index.json"
_FILES = *_SETTINGS, WEIGHTS, _SHARDS, *_GRAPHS, *_EXTERNAL_DATA
# Written last, so a folder that has it is complete.
_DIGEST = "sha256"
# Change it when `graph` builds other vectors.
_FORMAT = 2


class Pretrained:
    """An encoder by its name on the hub or, with `folder`, one that the user keeps there.

    `adapters` is a file of what tuning changed in it.
    """

    def __init__(self, name: str, folder: Path | None = None, adapters: Path | None = None) -> None:
        self.name, self.is_local = name, folder is not None
        self._folder, self._hub = folder, HubModel(name)
        self._adapters = [adapters] if adapters else []
        self._own_graph: Path | None = None
        if folder is None:
            self.stamp = f"{self._hub.name}@{self._hub.revision}"
        else:
            if lack := _lack(files := _files_in(folder)):
                raise InputError(f"{folder} {lack}")
            if not adapters and (graph := _graph_among(files)):
                self._own_graph = folder / graph
            # Converting copies the settings too, so a change to one of them must be noticed.
            sources = [self._own_graph] if self._own_graph else map(folder.joinpath, files)
            self.stamp = " ".join(map(_stamp_of, sources))
        if adapters:
            self.stamp += f" {digest_files([adapters])}"
        key = hashlib.sha256(f"{_FORMAT} {self.stamp}".encode()).hexdigest()[:16]
        self._prepared = home() / "encoders" / key

    @property
    def is_ready(self) -> bool:
        """Whether it opens with nothing to download or convert, unless it `is_damaged`."""
        return bool(self._own_graph) or (self._prepared / _DIGEST).is_file()

    @property
    def is_damaged(self) -> bool:
        """Whether its prepared files have changed, so that `open` will make them again."""
        return (self._prepared / _DIGEST).is_file() and not self._is_whole()

    def open(self, progress: Progress) -> Encoder:
        """Return the encoder. Raises UnavailableError, or InputError if it is not an encoder."""
        if self._own_graph and self._folder:
            return self._load(self._own_graph, self._folder)
        if not self._is_whole():
            from filelock import FileLock

            self._prepared.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self._prepared.with_suffix(".lock")):
                if not self._is_whole():
                    self._prepare(progress)
        return self._load(self._prepared / GRAPH, self._prepared)

    def _load(self, graph: Path, folder: Path) -> Encoder:
        return Encoder(graph, folder / TOKENIZER, style_of(self.name, folder), most_tokens(folder))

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
        if self._folder:
            self._fill(_files_in(self._folder), self._folder.joinpath, progress)
        else:
            files = self._files_on_hub(progress)
            self._fill(files, lambda file: self._hub.download(file, progress), progress)
        (self._prepared / _DIGEST).write_bytes(self._digest())

    def _files_on_hub(self, progress: Progress) -> list[str]:
        """Return the model's files. Offline, those that were downloaded before may be enough."""
        try:
            files = self._hub.listed(_FILES)
        except UnavailableError:
            if _lack(files := self._hub.downloaded(_FILES)):
                raise
            return files
        if lack := _lack(files):
            raise UnavailableError(f"{self.name} {lack}")
        progress.note(
            f"Fetching the encoder {self.name} from Hugging Face, once. No ticket is sent."
        )
        return files

    def _fill(
        self, files: Collection[str], fetch: Callable[[str], Path], progress: Progress
    ) -> None:
        """Copy the settings, and then convert the weights or else copy the ONNX file."""
        settings = {file: fetch(file) for file in _SETTINGS if file in files}
        for file, path in settings.items():
            if file in JSON_FILES:
                # Here, so that an error names the original and not the copy.
                read_json(path)
            _copy(path, self._prepared / file)
        if not (obstacle := self._obstacle_to_converting(files)):
            self._convert(fetch(WEIGHTS), progress)
        elif (graph := _graph_among(files)) and not self._adapters:
            for file in (file for file in files if file.startswith(graph)):
                _copy(fetch(file), self._prepared / Path(file).name)
        else:
            raise self._unusable(obstacle)

    def _obstacle_to_converting(self, files: Collection[str]) -> str | None:
        from firstread.encoders.graph import why_unsupported

        if missing := [file for file in (WEIGHTS, CONFIG) if file not in files]:
            return f"it has no {missing[0]}"
        return why_unsupported(read_json(self._prepared / CONFIG))

    def _convert(self, weights: Path, progress: Progress) -> None:
        """In a process of its own, so that this one never holds the memory that it takes."""
        progress.start(f"Converting {self.name}")
        paths = self._prepared / CONFIG, weights, self._prepared / GRAPH, *self._adapters
        command = [sys.executable, "-P", "-m", "firstread.encoders.convert", *map(str, paths)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode < 0:
            raise UnavailableError(f"converting {self.name} was killed, perhaps for lack of memory")
        if done.returncode:
            raise self._unusable(done.stderr.strip().rpartition("\n")[2])

    def _unusable(self, cause: str) -> InputError:
        return InputError(f"{self.name} is not an encoder that can be loaded: {cause}")


def _files_in(folder: Path) -> list[str]:
    return [file for file in _FILES if (folder / file).is_file()]


def _graph_among(files: Collection[str]) -> str | None:
    return next((file for file in _GRAPHS if file in files), None)


def _lack(files: Collection[str]) -> str | None:
    """Return what a model with these files lacks, as the end of a sentence."""
    if WEIGHTS in files or _graph_among(files):
        return None if TOKENIZER in files else f"has no {TOKENIZER}"
    if _SHARDS in files:
        return f"has its weights in several files, and needs them in one {WEIGHTS}, or a {GRAPH}"
    return f"has neither a {WEIGHTS} nor a {GRAPH}"


def _stamp_of(path: Path) -> str:
    status = path.stat()
    return f"{path.resolve()} {status.st_size} {status.st_mtime_ns}"


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
