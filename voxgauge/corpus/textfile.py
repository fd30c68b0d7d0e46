"""Text files as Unicode, with one kind of line ending."""

import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING

from voxgauge.errors import InputError

if TYPE_CHECKING:
    from bs4 import UnicodeDammit

MAX_BYTES = 1 << 30


def _decoded(path: str | Path) -> "UnicodeDammit":
    from bs4 import UnicodeDammit

    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than 1 GB.", "Split it, or check that it is the right file.")
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.", "Check its name and permissions.") from None
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])


def is_unicode(path: str | Path) -> bool:
    """No other file says which letters its bytes stand for."""
    return (_decoded(path).original_encoding or "utf").startswith("utf")


def read_text(path: str | Path) -> str:
    """Read UTF-8, UTF-16 with a byte-order mark, or Windows-1252."""
    text = (decoded.unicode_markup or "") if (decoded := _decoded(path)).markup else ""
    if "\0" in text:
        raise InputError(f"{path} is not plain text.", "Save it as UTF-8 text.")
    # Files that were joined end to end keep their byte-order marks.
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")


def read_lines(path: str | Path) -> list[tuple[int, str]]:
    """Return the lines that hold something, stripped, each with its number from 1."""
    lines = enumerate((line.strip() for line in read_text(path).split("\n")), 1)
    return [(number, line) for number, line in lines if line]


def composed(text: str) -> str:
    """Spell accents one way: macOS file names and some keyboards keep them apart from their letters."""
    return unicodedata.normalize("NFC", text)
