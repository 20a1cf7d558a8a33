"""Our requests to the LMS, and the key that signs them."""

import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from typing import Any
from urllib.parse import urljoin

import msgspec
import requests
from jwcrypto.jwk import JWK
from pylti1p3.assignments_grades import AssignmentsGradesService
from pylti1p3.exception import LtiException
from pylti1p3.grade import Grade
from pylti1p3.registration import Registration
from pylti1p3.service_connector import ServiceConnector
from pylti1p3.utils import add_param_to_url

from gradkit.gradebook import Gradebook
from gradkit.gradebook.book import read_fact, set_fact
from gradkit.integrations.lti.columns import LineItem
from gradkit.integrations.lti.connection import LmsCourse, Platform, origin_of
from gradkit.integrations.lti.messages import Person, people_in
from gradkit.integrations.lti.sent import Result, Score
from gradkit.support.errors import GradkitError

WAIT_SECONDS = 15.0
_KEY = "lms signing key"
_MOST_PAGES = 2000
_GRADES = "https://purl.imsglobal.org/spec/lti-ags/scope"
_RESULTS = f"{_GRADES}/result.readonly"
_ROSTER = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
# Otherwise Canvas counts each mark as a new hand-in, made now and so perhaps late.
_NO_NEW_HAND_IN = {"https://canvas.instructure.com/lti/submission": {"new_submission": False}}


class Outage(GradkitError):
    """A failure that other requests would probably meet too."""


class Session(requests.Session):
    """The library would wait for ever, and would take a redirect for a success."""

    def request(self, method: str, url: str, **options: Any) -> requests.Response:  # type: ignore[override]
        origin = origin_of(url)
        options |= {"timeout": WAIT_SECONDS, "allow_redirects": False}
        try:
            reply = super().request(method, url, **options)
        except requests.Timeout:
            raise Outage(f"{origin} did not answer within {WAIT_SECONDS:g} seconds.") from None
        except requests.exceptions.SSLError:
            raise Outage(f"The certificate of {origin} could not be verified.") from None
        except requests.RequestException:
            raise Outage(f"{origin} could not be reached.") from None
        if (status := reply.status_code) < 300:
            return reply
        is_page = "html" in reply.headers.get("Content-Type", "")
        said = "".join(filter(str.isprintable, "" if is_page else reply.text[:200]))
        fault = GradkitError if status in (400, 404, 409, 422) else Outage
        raise fault(f"{origin} answered {status}: {said or reply.reason}")


def registration(book: Gradebook, platform: Platform) -> Registration:
    if not (pem := book.fact(_KEY)):
        with book.writing() as db:
            if not (pem := read_fact(db, _KEY)):
                pem = JWK.generate(kty="RSA", size=2048).export_to_pem(True, None).decode()
                set_fact(db, _KEY, pem)
    private, public = _key_pair(pem)
    return (
        Registration()
        .set_issuer(platform.issuer)
        .set_client_id(platform.client_id)
        .set_auth_login_url(platform.login_url)
        .set_auth_token_url(platform.token_url)
        .set_key_set_url(platform.keys_url)
        .set_tool_private_key(private)
        .set_tool_public_key(public)
    )


@lru_cache(maxsize=4)
def _key_pair(pem: str) -> tuple[Any, str]:
    """Loaded once, as checking a private key takes far longer than signing with it."""
    key = JWK.from_pem(pem.encode())
    return key.get_op_key("sign"), key.export_to_pem().decode()


class Client(ServiceConnector):
    def __init__(self, book: Gradebook, platform: Platform, course: LmsCourse) -> None:
        super().__init__(registration(book, platform), Session())
        self._course = course
        self._tokens: dict[str, tuple[str, float]] = {}

    def close(self) -> None:
        self._requests_session.close()

    def roster(self) -> list[Person]:
        """All of it or none, since whoever is left out gets dropped."""
        if not self._course.roster_url:
            raise GradkitError("The LMS does not share it. Allow that in the tool's settings.")
        form = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
        with _understood():
            replies = self.get_paginated_data([_ROSTER], self._course.roster_url, accept=form)
            pages = [reply["body"] for reply in replies]
            if any(str(page["context"]["id"]) != self._course.id for page in pages):
                raise GradkitError("The LMS sent the roster of another course.")
            if not (people := people_in(member for page in pages for member in page["members"])):
                raise GradkitError("The LMS sent a roster with nobody on it.")
            return people

    def line_items(self) -> list[LineItem]:
        scopes = (f"{_GRADES}/lineitem.readonly", f"{_GRADES}/lineitem")
        scope = next((each for each in scopes if each in self._course.scopes), None)
        if not (scope and self._course.columns_url):
            raise GradkitError("The LMS does not share them. Allow that in the tool's settings.")
        with _understood():
            listed = self._grades(scope, lineitems=self._course.columns_url).get_lineitems()
            return msgspec.convert(list(listed), list[LineItem], strict=False)

    @property
    def may_read_results(self) -> bool:
        return _RESULTS in self._course.scopes

    def results(self, column_url: str) -> list[Result]:
        # Canvas lists ten at a time. With the standard `limit`, Moodle would garble its next link.
        url = add_param_to_url(column_url, "per_page", 100)
        with _understood():
            listed = self._grades(_RESULTS, lineitem=url).get_grades()
            return msgspec.convert(list(listed), list[Result], strict=False)

    def send(self, column_url: str, user_id: str, score: Score, at: datetime) -> None:
        grade = Grade().set_user_id(user_id).set_timestamp(at.isoformat(timespec="milliseconds"))
        grade.set_extra_claims(_NO_NEW_HAND_IN)
        if score.given is None:
            grade.set_activity_progress("Initialized").set_grading_progress("NotReady")
        else:
            grade.set_activity_progress("Completed").set_grading_progress("FullyGraded")
            grade.set_score_given(score.given).set_score_maximum(score.out_of or 0)
        with _understood():
            self._grades(f"{_GRADES}/score", lineitem=column_url).put_grade(grade)

    def get_access_token(self, scopes: Any) -> str:
        try:
            return super().get_access_token(scopes)
        except GradkitError as error:
            raise Outage(f"gradkit could not sign in to the LMS. {error}") from None

    def get_paginated_data(
        self, scopes: Any, url: Any, *_: Any, **form: Any
    ) -> Generator[Any, None, None]:
        """The library's overlooks rel=next without quotes, and takes our token to any host."""
        origin = origin_of(url)
        for _page in range(_MOST_PAGES):
            reply = self.make_service_request(scopes, url, case_insensitive_headers=True, **form)
            yield reply
            links = requests.utils.parse_header_links(reply["headers"].get("Link", ""))
            if not (more := [link["url"] for link in links if link.get("rel") == "next"]):
                return
            if origin_of(url := urljoin(url, more[0])) != origin:
                raise GradkitError("The LMS's list goes on at another host.")
        raise GradkitError(f"The LMS's list has more than {_MOST_PAGES:,} pages.")

    def _grades(self, scope: str, **urls: str) -> AssignmentsGradesService:
        endpoint: Any = {"scope": [scope], **urls}
        return AssignmentsGradesService(self, endpoint)

    def _get_cached_access_token(self, scope_key: str) -> str | None:
        token, ends_at = self._tokens.get(scope_key, ("", 0))
        return token if time.monotonic() < ends_at else None

    def _cache_access_token(self, scope_key: str, access_token: str, expires_in: float) -> None:
        self._tokens[scope_key] = access_token, time.monotonic() + float(expires_in or 300) / 2


@contextmanager
def _understood() -> Iterator[None]:
    try:
        yield
    except (LtiException, ValueError, KeyError, TypeError, AttributeError) as error:
        raise Outage(f"The LMS's answer could not be understood ({error}).") from None
