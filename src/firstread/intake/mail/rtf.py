"""The text of a body that Outlook stored as compressed RTF."""

import re

from firstread.intake.mail.mime import UnreadableError

# The format packs at most 17 bytes into two, with a bit to mark them.
MOST_EXPANSION = 8
_FIELD = re.compile(r"(?<=\{\\field)(?=\{)", re.IGNORECASE)
_LONGEST_FONT = 500


def compressed_rtf_to_text(data: bytes) -> str:
    """Return the text, without formatting. Raises UnreadableError if it is damaged."""
    from compressed_rtf import decompress
    from striprtf.striprtf import rtf_to_text

    try:
        text: str = rtf_to_text(
            _in_lines(decompress(data).decode("cp1252", "replace")), errors="replace"
        )
        # A character such as an emoji is written as its two surrogates.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    except Exception:  # Neither library has an error type of its own.
        raise UnreadableError("damaged") from None


def _in_lines(rtf: str) -> str:
    """Add line breaks, which RTF ignores. The library's patterns are very slow on long lines."""
    from striprtf.striprtf import font_table_group

    fonts = font_table_group(rtf)
    if max(map(len, fonts.split(";"))) > _LONGEST_FONT:
        raise UnreadableError("damaged")
    return _FIELD.sub("\n", rtf.replace(fonts, fonts.replace(";", ";\n"), 1))
