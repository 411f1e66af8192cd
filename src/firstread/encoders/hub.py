"""Downloading a model's files from Hugging Face."""

import hashlib
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from firstread.encoders import ENGLISH_ENCODER, MULTILINGUAL_ENCODER
from firstread.errors import FirstreadError
from firstread.util.progress import Progress

# A model's owner can change its main branch at any time.
_REVISIONS = {
    ENGLISH_ENCODER: "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    MULTILINGUAL_ENCODER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/all-MiniLM-L12-v2": "a50ef00143b4d5391434df20ae11632588ac25be",
    "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52",
}
_MEGABYTE = 1_000_000
_WAIT_SECONDS = 15


class UnavailableError(FirstreadError):
    """The hub cannot be reached, or does not have the model."""


class HubModel:
    """A model on the hub, named as `owner/model` or `owner/model@revision`."""

    def __init__(self, name: str) -> None:
        self.name, _, revision = name.partition("@")
        self.revision = revision or _REVISIONS.get(self.name, "main")

    @property
    def is_well_named(self) -> bool:
        from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

        try:
            validate_repo_id(self.name)
        except ValueError:
            return False
        return True

    def listed(self, files: Iterable[str]) -> list[str]:
        """Return which of the files the hub has for this model."""
        from huggingface_hub import HfApi

        # Not `list_repo_files`, which waits without limit, and retries when there is no network.
        try:
            about = HfApi().model_info(self.name, revision=self.revision, timeout=_WAIT_SECONDS)
        # The hub's client lets its HTTP library's errors through as well as its own.
        except Exception as error:
            raise self._unavailable(error) from error
        names = {each.rfilename for each in about.siblings or ()}
        return [file for file in files if file in names]

    def downloaded(self, files: Iterable[str]) -> list[str]:
        """Return which of the files are in the hub's local cache."""
        from huggingface_hub import try_to_load_from_cache

        if not self.is_well_named:
            return []
        find = partial(try_to_load_from_cache, self.name, revision=self.revision)
        return [file for file in files if isinstance(find(file), str)]

    def download(self, file: str, progress: Progress) -> Path:
        """Return a file in the hub's local cache. One that is damaged there is fetched again."""
        from huggingface_hub import hf_hub_download

        for is_retry in (False, True):
            try:
                found = hf_hub_download(
                    self.name,
                    file,
                    revision=self.revision,
                    force_download=is_retry,
                    tqdm_class=_bar_for(self.name, progress),
                )
            except Exception as error:
                raise self._unavailable(error) from error
            if _is_whole(path := Path(str(found))):
                return path
            progress.note(f"The downloaded {file} of {self.name} is damaged.")
        raise UnavailableError(f"{self.name} is damaged each time that it is downloaded")

    def _unavailable(self, error: Exception) -> UnavailableError:
        return UnavailableError(f"{self.name} could not be downloaded ({type(error).__name__})")


def _is_whole(path: Path) -> bool:
    """The cache links a file to its SHA-256 or, if it is small, to its id in git."""
    # Only the first link. It may lead on to a shared file, which is named by another kind of hash.
    expected = path.readlink().name if path.is_symlink() else ""
    if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", expected):
        return True
    as_in_git = hashlib.sha1(b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as stream:
        found = hashlib.file_digest(stream, "sha256" if len(expected) == 64 else as_in_git.copy)
    return found.hexdigest() == expected


def _bar_for(name: str, progress: Progress) -> Any:
    """Return a class of progress bar that shows nothing itself, and reports in megabytes."""
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]
            self._bytes = 0
            if megabytes := (options.get("total") or 0) // _MEGABYTE:
                progress.start(f"Downloading {name}, in MB", megabytes)
            self.update(options.get("initial"))

        def update(self, n: float | None = 1) -> None:
            before, self._bytes = self._bytes, self._bytes + int(n or 0)
            if steps := self._bytes // _MEGABYTE - before // _MEGABYTE:
                progress.advance(steps)

        def update_transfer(self, *_: object, **__: object) -> None:
            """Without these two, a Xet download makes a second bar and counts each byte twice."""

        set_transfer_postfix_str = update_transfer

    return Bar
