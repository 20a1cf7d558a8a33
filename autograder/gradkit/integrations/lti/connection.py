"""Which LMS, and which of its courses, this gradebook belongs to."""

from importlib.util import find_spec
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from gradkit.gradebook import Gradebook, schema, staff
from gradkit.gradebook.audit import Signature, log
from gradkit.gradebook.book import read_fact, set_fact
from gradkit.support.errors import GradkitError

_FACT = "lms connection"
_OFFERS_KEPT = 10
_HOST = set("abcdefghijklmnopqrstuvwxyz0123456789.-:")


class Platform(Struct, frozen=True):
    """What the LMS's administrator tells us."""

    origins: list[str]  # where people see the LMS
    issuer: str
    client_id: str
    login_url: str
    token_url: str
    keys_url: str

    @property
    def trusted_origins(self) -> list[str]:
        return list(dict.fromkeys([*self.origins, origin_of(self.login_url)]))

    def outside_id(self, user_id: str) -> str:
        return f"lti {self.issuer} {user_id}"


class LmsCourse(Struct, frozen=True):
    deployment: str
    id: str
    title: str
    roster_url: str = ""
    columns_url: str = ""
    scopes: list[str] = []  # of the grade service

    @property
    def key(self) -> str:
        return f"{self.deployment} {self.id}"


class Offer(Struct, frozen=True):
    """A course that one of its instructors opened us from."""

    course: LmsCourse
    who: str


class Lms(Struct, frozen=True):
    platform: Platform
    course: LmsCourse | None = None
    offers: list[Offer] = []
    read_at: float = 0  # when its roster and columns were last asked for, in Unix time
    faults: list[str] = []  # of that reading


def require_extra() -> None:
    if not find_spec("pylti1p3"):
        raise GradkitError('Connecting an LMS needs an extra: `pip install "gradkit[lti]"`.')


def lms_of(book: Gradebook) -> Lms | None:
    with book.reading() as db:
        return read_lms(db)


def read_lms(db: Connection) -> Lms | None:
    return msgspec.convert(read_fact(db, _FACT), Lms | None)


def save_lms(db: Connection, lms: Lms) -> None:
    set_fact(db, _FACT, msgspec.to_builtins(lms))


def require_course(db: Connection, course: LmsCourse) -> Lms:
    """What one LMS said must not be stored after staff have changed to another."""
    lms = read_lms(db)
    if not (lms and lms.course and lms.course.key == course.key):
        raise GradkitError("This course was disconnected from the LMS meanwhile.")
    return lms


def staff_ids(db: Connection, platform: Platform) -> set[str]:
    """The LMS's users who have ever launched as staff."""
    prefix = platform.outside_id("")
    outside_ids = (member.outside_id or "" for member in staff.read_staff(db))
    return {each.removeprefix(prefix) for each in outside_ids if each.startswith(prefix)}


def origin_of(url: str) -> str:
    """Refuses an address over which tokens and marks could be read on their way."""
    try:
        parts = urlsplit(url)
        host, is_local = parts.netloc.lower(), parts.hostname in ("localhost", "127.0.0.1")
        is_safe = parts.scheme == "https" or (parts.scheme == "http" and is_local)
        if is_safe and parts.hostname and parts.port != 0 and _HOST.issuperset(host):
            return f"{parts.scheme}://{host.removesuffix(':443')}"
    except ValueError:
        pass
    raise GradkitError(f"{url!r} is not an address like https://lms.example.org.")


def usual_platform(kind: str, addresses: str, client_id: str, **given: str) -> Platform:
    """`given` replaces what Canvas or Moodle usually has."""
    sites = [each.rstrip("/") for each in addresses.split()] or [""]
    origins, canvas, moodle = list(map(origin_of, sites)), "https://sso.canvaslms.com", sites[0]
    usual = {
        "canvas": {
            "issuer": "https://canvas.instructure.com",
            "login_url": f"{canvas}/api/lti/authorize_redirect",
            "token_url": f"{canvas}/login/oauth2/token",
            "keys_url": f"{canvas}/api/lti/security/jwks",
        },
        "moodle": {
            "issuer": moodle,
            "login_url": f"{moodle}/mod/lti/auth.php",
            "token_url": f"{moodle}/mod/lti/token.php",
            "keys_url": f"{moodle}/mod/lti/certs.php",
        },
    }.get(kind, {})
    fields = {name: text.strip() or usual.get(name, "") for name, text in given.items()}
    fields = usual | fields
    if not (client_id.strip() and all(fields.values())):
        raise GradkitError("Give the client id. Another LMS also needs its issuer and three URLs.")
    for name in fields.keys() - {"issuer"}:
        origin_of(fields[name])
    return Platform(origins, client_id=client_id.strip(), **fields)


def register(book: Gradebook, platform: Platform, by: Signature) -> None:
    with book.writing() as db:
        lms = read_lms(db)
        if not (lms and lms.course):
            lms = Lms(platform)
        if (lms.platform.issuer, lms.platform.client_id) != (platform.issuer, platform.client_id):
            raise GradkitError("Disconnect first: another LMS gives the same ids to other people.")
        save_lms(db, replace(lms, platform=platform, read_at=0))
        log(db, by, "lms registered", item=platform.origins[0])


def offer(book: Gradebook, course: LmsCourse, who: str) -> None:
    """Any instructor in the LMS can open us, so one who is signed in here has to accept."""
    with book.writing() as db:
        if (lms := read_lms(db)) and not lms.course:
            others = [each for each in lms.offers if each.course.key != course.key]
            save_lms(db, replace(lms, offers=[Offer(course, who), *others][:_OFFERS_KEPT]))


def accept(book: Gradebook, key: str, by: Signature) -> None:
    with book.writing() as db:
        lms = read_lms(db)
        if not (lms and (found := [o.course for o in lms.offers if o.course.key == key])):
            raise GradkitError("That course is no longer on offer. Open gradkit from it again.")
        save_lms(db, Lms(lms.platform, found[0]))
        log(db, by, "lms connected", item=found[0].title)


def note_services(book: Gradebook, seen: LmsCourse) -> None:
    """Not every launch names every service."""
    with book.writing() as db:
        lms = require_course(db, seen)
        named = {name: value for name, value in msgspec.structs.asdict(seen).items() if value}
        if lms.course and (course := replace(lms.course, **named)) != lms.course:
            save_lms(db, replace(lms, course=course, read_at=0))


def disconnect(book: Gradebook, by: Signature) -> None:
    """Learners, their work and their marks stay, here and in the LMS."""
    with book.writing() as db:
        if not (lms := read_lms(db)):
            return
        for user_id in staff_ids(db, lms.platform):
            staff.sign_out_everywhere(db, lms.platform.outside_id(user_id))
        db.execute(schema.sign_ins.delete().where(schema.sign_ins.c.learner_id.is_not(None)))
        db.execute(schema.lms_users.delete())
        db.execute(schema.lms_columns.delete())
        db.execute(schema.facts.delete().filter_by(name=_FACT))
        log(db, by, "lms disconnected")
