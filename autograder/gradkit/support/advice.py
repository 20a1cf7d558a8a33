"""Messages to staff that end in what to do, which differs between the terminal and the browser."""

from typing import NamedTuple, Self


class Remedy(NamedTuple):
    terminal: str
    browser: str


MERGE = Remedy(
    "If one of them has two records, join those with `gradkit gradebook merge`.",
    "If one of them has two records, join those under People and links.",
)
LEARNERS = Remedy("`gradkit gradebook learners` lists them.", "People and links lists them.")
REGRADE = Remedy("Run `gradkit regrade` first.", "Use “Regrade the course” first.")


class Advice(str):
    """As a string, it is the terminal's wording. It can be the message of a GradkitError."""

    fact: str
    remedy: Remedy

    def __new__(cls, fact: str, remedy: Remedy) -> Self:
        advice = super().__new__(cls, f"{fact} {remedy.terminal}".strip())
        advice.fact, advice.remedy = fact, remedy
        return advice

    def __getnewargs__(self) -> tuple[str, Remedy]:  # type: ignore[override]
        return self.fact, self.remedy

    def __str__(self) -> str:
        return self  # so that `str(error)` keeps both wordings


def in_browser(message: str) -> str:
    if isinstance(message, Advice):
        return f"{message.fact} {message.remedy.browser}".strip()
    return message
