"""Writes just enough of [MS-CFB] and [MS-OXMSG] to make a small Outlook .msg file."""

import struct

END, FREE, FAT_SECTOR = 0xFFFFFFFE, 0xFFFFFFFF, 0xFFFFFFFD
SECTOR, MINI_SECTOR = 512, 64
STORAGE, STREAM, ROOT = 1, 2, 5


def msg_file(properties: dict, *attachments: dict) -> bytes:
    """Each dict maps property ids to text, bytes, or an int for a time in 100 ns since 1601."""
    root = _storage(properties, header_size=32)
    for n, attachment in enumerate(attachments):
        root[f"__attach_version1.0_#{n:08X}"] = _storage(attachment, header_size=8)
    return _compound_file(root)


def _storage(properties: dict, header_size: int) -> dict:
    streams, table = {}, bytes(header_size)
    for pid, value in properties.items():
        kind = {str: 0x001F, bytes: 0x0102, int: 0x0040}[type(value)]
        if not isinstance(value, int):
            content = value.encode("utf-16-le") if isinstance(value, str) else value
            streams[f"__substg1.0_{pid:04X}{kind:04X}"] = content
            value = len(content)
        table += struct.pack("<HHIQ", kind, pid, 0, value)
    return streams | {"__properties_version1.0": table}


class _Sectors:
    def __init__(self, size: int) -> None:
        self.size, self.data, self.links = size, b"", []

    def add(self, content: bytes) -> int:
        first, count = len(self.links), -(-len(content) // self.size)
        self.data += content.ljust(count * self.size, b"\0")
        self.links += [*range(first + 1, first + count), END]
        return first

    def table(self) -> bytes:
        return struct.pack(f"<{len(self.links)}I", *self.links).ljust(SECTOR, b"\xff")


def _compound_file(root: dict) -> bytes:
    small, large, entries = _Sectors(MINI_SECTOR), _Sectors(SECTOR), [b""]

    def add_children(storage: dict) -> int:
        sibling = FREE
        for name, value in storage.items():
            if isinstance(value, dict):
                entry = _entry(name, STORAGE, sibling, add_children(value), 0, 0)
            else:
                entry = _entry(name, STREAM, sibling, FREE, small.add(value), len(value))
            sibling = len(entries)
            entries.append(entry)
        return sibling

    child = add_children(root)
    entries[0] = _entry("Root Entry", ROOT, FREE, child, large.add(small.data), len(small.data))
    directory, mini_fat = large.add(b"".join(entries)), large.add(small.table())
    fat = len(large.links)
    large.links.append(FAT_SECTOR)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H10x9I", 0x3E, 3, 0xFFFE, 9, 6, 1, directory, 0, 4096, mini_fat, 1, END, 0, fat
    )
    return header.ljust(SECTOR, b"\xff") + large.data + large.table()


def _entry(name: str, kind: int, sibling: int, child: int, start: int, size: int) -> bytes:
    spelled = (name + "\0").encode("utf-16-le")
    links = (FREE, sibling, child)
    return struct.pack("<64sHBB3I36xIQ", spelled, len(spelled), kind, 1, *links, start, size)
