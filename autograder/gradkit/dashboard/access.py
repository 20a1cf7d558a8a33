"""Each route says who may use it. One that does not is refused to everybody."""

from collections.abc import Callable
from enum import Enum
from functools import wraps
from typing import ParamSpec, TypeVar

from flask import current_app, g

from gradkit.gradebook.staff import Member

P = ParamSpec("P")
T = TypeVar("T")


class Access(Enum):
    ANYONE = "anyone"  # the view itself checks whatever it is shown
    LEARNER = "a learner"  # its address has a <token>, and the view finds them in `g.learner`
    STAFF = "staff"  # the view must show and change only the learners whom `g.staff` sees
    WHOLE_CLASS = "instructors, and assistants for all sections"
    INSTRUCTOR = "instructors"

    @property
    def is_for_staff(self) -> bool:
        return self not in (Access.ANYONE, Access.LEARNER)

    def admits(self, member: Member) -> bool:
        if self is Access.INSTRUCTOR:
            return member.is_instructor
        return self is Access.STAFF or (self is Access.WHOLE_CLASS and member.sees_everyone)


def allow(access: Access) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """It goes beneath the route's own decorator."""

    def declare(view: Callable[P, T]) -> Callable[P, T]:
        @wraps(view)
        def declared(*arguments: P.args, **values: P.kwargs) -> T:  # one view may serve two routes
            return view(*arguments, **values)

        vars(declared)["access"] = access
        return declared

    return declare


def access_to(endpoint: str | None) -> Access | None:
    return getattr(current_app.view_functions.get(endpoint or ""), "access", None)


def may(endpoint: str) -> bool:
    """Whether the signed-in member of staff may use it. Templates hide what they may not."""
    access = access_to(endpoint)
    return access is not None and access.admits(g.staff)
