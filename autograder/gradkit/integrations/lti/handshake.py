"""The two steps of a launch, which need no cookie, and the answer to a request for a deep link."""

import threading
import time
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any, NamedTuple

from pylti1p3.deep_link import DeepLink
from pylti1p3.deep_link_resource import DeepLinkResource
from pylti1p3.deployment import Deployment
from pylti1p3.exception import LtiException, OIDCException
from pylti1p3.lineitem import LineItem
from pylti1p3.message_launch import MessageLaunch
from pylti1p3.oidc_login import OIDCLogin
from pylti1p3.registration import Registration
from pylti1p3.tool_config import ToolConfAbstract

from gradkit.course.assignments import Scheme
from gradkit.integrations.lti.client import Session
from gradkit.integrations.lti.columns import TAG
from gradkit.integrations.lti.messages import Launch, launch_in
from gradkit.support.errors import GradkitError

LOGIN_SECONDS = 600
_KEYS_SECONDS = 600
_LOGINS_KEPT = 20_000


class Login(NamedTuple):
    url: str
    state: str


class Handshakes:
    """Logins that await their launch. Each is good once, and a restart forgets them all."""

    def __init__(self) -> None:
        self._open: OrderedDict[str, tuple[str, float]] = OrderedDict()
        self._changing = threading.Lock()
        self._key_sets: dict[str, tuple[Any, float]] = {}

    def begin(self, ours: Registration, said: Mapping[str, str], launch_url: str) -> Login:
        visit: Any = _Visit(said)
        login = _Login(visit, _OnePlatform(ours), session_service=visit, cookie_service=visit)
        if said.get("client_id", ours.get_client_id()) != ours.get_client_id():
            raise GradkitError("The LMS gave a client id that is not registered here.")
        try:
            url: Any = login.get_redirect_object(launch_url)
        except OIDCException as error:
            raise GradkitError(f"This did not come from the registered LMS: {error}.") from None
        with self._changing:
            self._open[visit.state] = visit.nonce, time.monotonic() + LOGIN_SECONDS
            if len(self._open) > _LOGINS_KEPT:
                self._open.popitem(last=False)
        return Login(url, visit.state)

    def finish(self, ours: Registration, said: Mapping[str, str]) -> Launch:
        state = said.get("state", "")
        with self._changing:
            nonce, ends_at = self._open.pop(state, ("", 0))
        if time.monotonic() >= ends_at:
            raise GradkitError("This launch is too old, or has been used already.")
        if "error" in said:
            raise GradkitError(f"The LMS answered: {said.get('error_description', said['error'])}.")
        visit: Any = _Visit(said, state, nonce)
        message = _Message(visit, _OnePlatform(ours), session_service=visit, cookie_service=visit)
        message.key_sets = self._key_sets
        # Only the end of its life is checked, as the LMS's clock may be a little ahead of ours.
        message.set_jwt_verify_options(
            {"verify_aud": False, "verify_iat": False, "require": ["exp"]}
        )
        try:
            return launch_in(message.validate().get_launch_data())
        except (LtiException, ValueError, KeyError, TypeError, AttributeError) as error:
            raise GradkitError(f"This launch is not valid. {str(error).rstrip('.')}.") from None


def deep_link(ours: Registration, launch: Launch, scheme: Scheme, launch_url: str) -> str:
    """The signed message that has the LMS link to this assignment, with a column for its marks."""
    name, title = scheme.assignment.id, scheme.assignment.title or scheme.assignment.id
    column = LineItem().set_score_maximum(scheme.max_score or 1).set_label(title)
    link = DeepLinkResource().set_url(launch_url).set_title(title)
    link.set_custom_params({"assignment": name}).set_lineitem(column.set_resource_id(TAG + name))
    settings: Any = launch.choosing
    return DeepLink(ours, launch.course.deployment, settings).get_response_jwt([link])


class _Visit:
    """One request, as the library's request, session and cookie jar."""

    def __init__(self, said: Mapping[str, str], state: str = "", nonce: str = "") -> None:
        self.get_param, self.state, self.nonce = said.get, state, nonce

    def set_cookie(self, name: str, value: str, seconds: int) -> None:
        self.state = value

    def get_cookie(self, name: str) -> str:
        return self.state

    def save_nonce(self, nonce: str) -> None:
        self.nonce = nonce

    def check_nonce(self, nonce: str) -> bool:
        return nonce == self.nonce

    def check_state_is_valid(self, state: str, token_hash: str) -> bool:
        return False  # the library would let a launch be repeated


class _OnePlatform(ToolConfAbstract[Any]):
    def __init__(self, ours: Registration) -> None:
        self._ours = ours

    def find_registration_by_issuer(self, iss: str, *_: Any, **__: Any) -> Any:
        return self._ours if iss == self._ours.get_issuer() else None

    def find_deployment(self, iss: str, deployment_id: str, *_: Any, **__: Any) -> Deployment:
        """It is checked later, as part of the course's key."""
        return Deployment().set_deployment_id(deployment_id)

    find_registration_by_params = find_registration_by_issuer
    find_deployment_by_params = find_deployment


class _Login(OIDCLogin[Any, Any, Any, Any, Any]):
    def get_redirect(self, url: str) -> Any:
        return url


class _Message(MessageLaunch[Any, Any, Any, Any]):
    key_sets: dict[str, tuple[Any, float]]

    def _get_request_param(self, key: str) -> str:
        return self._request.get_param(key)

    def save_launch_data(self) -> "_Message":
        return self

    def fetch_public_key(self, key_set_url: str) -> Any:
        """Kept for a while, but a key that the LMS has just brought in is fetched at once."""
        keys, ends_at = self.key_sets.get(key_set_url, ({"keys": []}, 0))
        wanted = self._jwt["header"].get("kid")
        if time.monotonic() >= ends_at or all(key.get("kid") != wanted for key in keys["keys"]):
            with Session() as session:
                keys = {"keys": list(map(dict, session.get(key_set_url).json()["keys"]))}
            self.key_sets[key_set_url] = keys, time.monotonic() + _KEYS_SECONDS
        return keys
