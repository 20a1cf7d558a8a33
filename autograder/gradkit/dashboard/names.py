"""Finding learners by name, and telling namesakes apart."""

import unicodedata
from collections import Counter
from functools import lru_cache

from sqlalchemy import Connection, select

from gradkit.gradebook import Gradebook
from gradkit.gradebook.people import Learner
from gradkit.gradebook.schema import learners

# Latin letters that Unicode does not split into a letter and an accent, and curly apostrophes.
_PLAIN = str.maketrans(
    {"æ": "ae", "œ": "oe", "þ": "th", "\N{RIGHT SINGLE QUOTATION MARK}": "'", ",": " "}
    | dict(zip("øłđðħŧ\N{LATIN SMALL LETTER DOTLESS I}", "olddhti", strict=True))
)
_NAMES_KEPT = 65_536


@lru_cache(maxsize=_NAMES_KEPT)
def folded(text: str) -> str:
    """Without case or accents, as someone would type it on any keyboard."""
    split = unicodedata.normalize("NFKD", text.casefold())
    return "".join(each for each in split if not unicodedata.combining(each)).translate(_PLAIN)


def matches(learner: Learner, search: str) -> bool:
    known = folded(f"{learner.key} {learner.name} {learner.email}")
    return all(word in known for word in folded(search).split())


@lru_cache(maxsize=_NAMES_KEPT)
def name_key(name: str) -> str:
    """Equal for names that look alike in a list."""
    return " ".join(sorted(folded(name).split()))


def shared_names(book: Gradebook, sections: frozenset[str] | None) -> set[str]:
    """Each `name_key` that several learners have, in these sections or in all."""
    names = select(learners.c.name)
    if sections is not None:
        names = names.where(learners.c.section.in_(sections))

    def read(db: Connection, *_: object) -> set[str]:
        counts = Counter(map(name_key, db.scalars(names).all()))
        return {name for name, count in counts.items() if count > 1}

    return book.remember(("shared names", sections), read)
