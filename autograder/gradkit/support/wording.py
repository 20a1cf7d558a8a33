"""Numbers as they stand in a sentence."""


def number(value: float | None) -> str:
    return "" if value is None else f"{round(value, 2):.12g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
