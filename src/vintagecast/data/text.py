"""Telling the encoding of a file that a person saved."""

from charset_normalizer import from_bytes

#: In order of preference: a short file has too few letters to tell UTF-8 from Windows text.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "utf_16_le"]


def decoded(content: bytes) -> str | None:
    """Without a byte order mark. None if it is not UTF-8, UTF-16 or Windows-1252."""
    plausible = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1.5)
    best = min(plausible, key=lambda one: _ENCODINGS.index(one.encoding), default=None)
    return None if best is None else str(best).removeprefix("\ufeff")
