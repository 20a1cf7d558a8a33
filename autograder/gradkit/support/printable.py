"""Learners' text, made safe to show: it must neither drive a terminal nor reorder a line."""

_CONTROLS = (*range(0x09), *range(0x0B, 0x20), *range(0x7F, 0xA0))
_DIRECTIONS = (*range(0x2028, 0x202F), *range(0x2066, 0x206A))
_SURROGATES = range(0xD800, 0xE000)  # they cannot be encoded
_UNSAFE = dict.fromkeys((*_CONTROLS, *_DIRECTIONS, *_SURROGATES), "?")


def excerpt(text: str, limit: int = 1000) -> str:
    return printable(text[:limit])


def printable(text: str) -> str:
    return text.translate(_UNSAFE)


def listed(names: list[str], most: int = 5) -> str:
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest} more" if rest > 0 else "")
