"""What an LMS says in a launch or on a roster, as plain records."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from gradkit.integrations.lti.connection import LmsCourse

_SPEC = "https://purl.imsglobal.org/spec"
_MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"


class Role(StrEnum):
    """In the course. What someone is in the institution counts for nothing."""

    ASSISTANT = "assistant"
    INSTRUCTOR = "instructor"
    LEARNER = "learner"
    OTHER = "other"


# Canvas calls an assistant an instructor as well. Moodle's roster uses the short names.
_ROLES = {
    Role.ASSISTANT: (f"{_MEMBERSHIP}/Instructor#TeachingAssistant", "TeachingAssistant"),
    Role.INSTRUCTOR: (f"{_MEMBERSHIP}#Instructor", "Instructor"),
    Role.LEARNER: (f"{_MEMBERSHIP}#Learner", "Learner"),
}


class Person(NamedTuple):
    id: str
    name: str
    ids: dict[str, str]  # by the kind of alias
    role: Role


class Launch(NamedTuple):
    person: Person
    is_limited: bool  # to their own sections, by the LMS
    has_groups: bool  # in Moodle, which does not say whether they limit this person
    course: LmsCourse
    assignment: str
    column_url: str
    title: str  # of the link
    choosing: dict[str, Any] | None  # the settings of a request for a deep link


def launch_in(claims: Mapping[str, Any]) -> Launch:
    def claim(name: str, part: str = "lti") -> Any:
        return claims.get(f"{_SPEC}/{part}/claim/{name}") or {}

    custom, context, grades = claim("custom"), claim("context"), claim("endpoint", "lti-ags")
    ids = _ids(
        sis=claim("lis").get("person_sourcedid"),
        login=custom.get("canvas_login") or claim("ext").get("user_username"),
        email=claims.get("email"),
        canvas=custom.get("canvas_id"),
    )
    course = LmsCourse(
        _text(claim("deployment_id")),
        _text(context.get("id")),
        _text(context.get("title") or context.get("label")),
        _text(claim("namesroleservice", "lti-nrps").get("context_memberships_url")),
        _text(grades.get("lineitems")),
        sorted(map(_text, grades.get("scope") or ())),
    )
    is_choosing = claim("message_type") == "LtiDeepLinkingRequest"
    return Launch(
        Person(_text(claims["sub"]), _name(claims), ids, _role(claim("roles"))),
        _text(custom.get("canvas_limited")).lower() == "true",
        _text(custom.get("moodle_groups"))[:1].isdigit(),
        course,
        _text(custom.get("assignment")),
        _text(grades.get("lineitem")),
        _text(claim("resource_link").get("title")),
        claim("deep_linking_settings", "lti-dl") if is_choosing else None,
    )


def people_in(members: Iterable[Mapping[str, Any]]) -> list[Person]:
    """Those who are active. Someone in two sections may be listed twice."""
    active: dict[str, Mapping[str, Any]] = {}
    roles: dict[str, list[str]] = {}
    for member in members:
        if member.get("status", "Active") == "Active":
            active[user_id := _text(member["user_id"])] = member
            roles.setdefault(user_id, []).extend(member["roles"])
    return [
        Person(user_id, _name(member), _member_ids(member), _role(roles[user_id]))
        for user_id, member in active.items()
    ]


def _member_ids(member: Mapping[str, Any]) -> dict[str, str]:
    sis, login = member.get("lis_person_sourcedid"), member.get("ext_user_username")
    return _ids(sis=sis, login=login, email=member.get("email"))


def _ids(**given: Any) -> dict[str, str]:
    """A variable that the LMS has no value for comes back as its name, like $Canvas.user.id."""
    texts = {kind: _text(value) for kind, value in given.items()}
    return {kind: text for kind, text in texts.items() if text and not text.startswith("$")}


def _name(said: Mapping[str, Any]) -> str:
    parts = [said["name"]] if said.get("name") else map(said.get, ("given_name", "family_name"))
    words = " ".join(map(_text, parts)).split()
    return "".join(filter(str.isprintable, " ".join(words)))


def _role(roles: Iterable[str]) -> Role:
    held = set(roles)
    return next((role for role, names in _ROLES.items() if held.intersection(names)), Role.OTHER)


def _text(value: Any) -> str:
    return str(value).strip() if isinstance(value, str | int) else ""
