"""An LMS on loopback. The protocol is `lti1p3platform`'s; only its storage and routes are ours.

It keeps the rules that Canvas's and Moodle's source have for scores. Its people are invented.
"""

import logging
import threading
from datetime import datetime
from functools import cache
from urllib.parse import urlencode

from flask import Flask, jsonify, render_template_string, request
from jwcrypto.jwk import JWK
from lti1p3platform.exceptions import LineItemNotFoundException
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.membership import Context
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration
from lti1p3platform.request import Request
from lti1p3platform.response import generate_next_link
from lti1p3platform.score import UpdateScoreStatus
from lti1p3platform.service_connector import AssignmentsGradesService, NamesRoleProvisioningService
from werkzeug.serving import make_server

_ROLE = "http://purl.imsglobal.org/vocab/lis/v2"
LEARNER, TEACHER = [f"{_ROLE}/membership#Learner"], [f"{_ROLE}/membership#Instructor"]
ASSISTANT = [f"{_ROLE}/membership/Instructor#TeachingAssistant", *TEACHER]
TEACHES_ELSEWHERE = [f"{_ROLE}/institution/person#Instructor"]
OBSERVER = [f"{_ROLE}/membership#Mentor"]
_FORM = """<form method="post" action="{{ launch_url }}">
<input type="hidden" name="id_token" value="{{ id_token }}">
<input type="hidden" name="state" value="{{ state }}"></form>
<script>document.forms[0].submit()</script>"""
_FRAME = '<h1>An invented LMS</h1><iframe name="tool" src="{{ url }}" width="1150" height="620">'


@cache
def key(name):
    return JWK.generate(kty="RSA", size=2048)


class Signer(Registration):
    """Spares the tests a slow check of the private key at each use."""

    def get_kid(self):
        return self.get_jwks()[0]["kid"]


class Asked(Request):
    def build_metadata(self, asked):
        query = {name: int(value) for name, value in asked.args.items() if value.isdigit()}
        return {
            "method": asked.method,
            "form_data": asked.form,
            "get_data": query if "/course/" in asked.path else asked.args,
            "headers": asked.headers,
            "json": asked.get_json(silent=True),
        }


class Login(OIDCLoginAbstract):
    def set_lti_message_hint(self, **hint):
        self._lti_message_hint = urlencode(hint)

    def get_redirect(self, url):
        return url


class Message(LTIAdvantageMessageLaunchAbstract):
    def render_launch_form(self, launch_data, **_):
        return render_template_string(_FORM, **launch_data)


class Grades(AssignmentsGradesService):
    create_lineitem = update_lineitem = delete_lineitem = find_lineitem = None

    def get_results(self, line_item_id, page=1, **_):
        cells = list(self.platform_config.marks(line_item_id).items())
        shown = [
            {"userId": user, "resultScore": given, "resultMaximum": most}
            for user, (given, most) in cells[(page - 1) * 2 : page * 2]
        ]
        return {"content": shown, "has_next": page * 2 < len(cells)}

    def find_lineitems(self, page=1, **_):
        items = list(self.platform_config.columns.values())
        return {"content": items[page - 1 : page], "has_next": page < len(items)}

    def update_score(self, line_item_id, score):
        lms, cell = self.platform_config, (line_item_id, score["userId"])
        if line_item_id not in lms.columns:
            raise LineItemNotFoundException
        if score["userId"] not in lms.members:
            return UpdateScoreStatus.NOTAPPLIED
        second = int(datetime.fromisoformat(score["timestamp"]).timestamp())
        if second <= lms.seconds.get(cell, 0):
            return UpdateScoreStatus.OLD_TIMESTAMP
        lms.seconds[cell] = second
        lms.received.append(score)
        lms.cells.pop(cell, None)
        if score["gradingProgress"] == "FullyGraded":
            lms.cells[cell] = score["scoreGiven"], score["scoreMaximum"]
        return UpdateScoreStatus.SUCCESS


class Members(NamesRoleProvisioningService):
    def get_member_data_page(self, page=1, limit=2, **_):
        members = list(self.platform_config.members.values())
        shown = members[(page - 1) * limit : page * limit]
        return {"content": shown, "has_next": page * limit < len(members)}

    def get_context_by_id(self):
        return Context(self.platform_config.course, "DL", "Deep learning")


class Lms(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, tool):
        self.course, self.lifetime, self.claims = "course-1", 300, {}
        self.members, self.columns, self.links = {}, {}, {}
        self.cells, self.seconds, self.received = {}, {}, []
        self.before = self.after = lambda: None  # a test's faults: a reply, or None to go on
        self.referrer_policy = "strict-origin-when-cross-origin"
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self.server = make_server("127.0.0.1", 0, self._app(), threaded=True)
        self.url = f"http://127.0.0.1:{self.server.port}"
        self._registration = (
            Signer()
            .set_iss(self.url)
            .set_client_id("client-7")
            .set_deployment_id("deployment-1")
            .set_oidc_login_url(f"{tool}/lti/login")
            .set_launch_url(f"{tool}/lti/launch")
            .set_deeplink_launch_url(f"{tool}/lti/launch")
            .set_tool_key_set_url(f"{tool}/lti/keys")
            .set_platform_public_key(key("lms").export_to_pem().decode())
            .set_platform_private_key(key("lms").get_op_key("sign"))
        )
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def get_registration_by_params(self, **_):
        return self._registration

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def enrol(self, user, name, roles=LEARNER, **ids):
        self.members[user] = {"user_id": user, "name": name, "roles": roles, **ids}

    def login_url(self, user, link="menu"):
        login = Login(None, self)
        login.set_lti_message_hint(link=link)
        return login.initiate_login(user)

    def marks(self, column="1"):
        return {user: score for (at, user), score in self.cells.items() if at == column}

    def _authorize(self):
        member = self.members[request.args["login_hint"]]
        link = request.args["lti_message_hint"].removeprefix("link=")
        message = Message(Asked(request), self).set_id_token_expiration(self.lifetime)
        message.set_user_data(*map(member.get, ("user_id", "roles", "name", "email")))
        message.set_launch_context_claim(self.course, context_title="Deep learning")
        message.set_nrps(f"{self.url}/course/members?limit=2")
        message.set_ags(f"{self.url}/course/columns", self.columns.get(link, {}).get("id"))
        lis = {"person_sourcedid": member.get("lis_person_sourcedid", "$Person.sourcedId")}
        message.set_extra_claims({"https://purl.imsglobal.org/spec/lti/claim/lis": lis})
        message.set_extra_claims(self.claims)
        if link == "choose":
            message.set_dl(f"{self.url}/chosen")
        else:
            message.set_resource_link_claim(link)
            message.set_custom_parameters_claim(self.links.get(link, {}))
        return message.lti_launch(), {"Referrer-Policy": self.referrer_policy}

    def _chosen(self):
        [item], number = self.validate_deeplinking_resp(request.form), str(len(self.links) + 1)
        self.links[number] = item["custom"]
        self.columns[number] = {"id": f"{self.url}/course/columns/{number}?type_id=4"}
        self.columns[number] |= item["lineItem"]
        return f"Added {item['title']}"

    def _app(self):
        app = Flask(__name__)

        def grades(number=None):
            listed = f"{self.url}/course/columns"
            return Grades(Asked(request), self, listed, number and f"{listed}/{number}")

        def paged(body, following):
            return jsonify(body), {"Link": generate_next_link(following)} if following else {}

        @app.get("/course/members")
        def members():
            service = Members(Asked(request), self, f"{self.url}/course/members")
            page = service.handle_get_members().result
            return paged(page, page.pop("next", None))

        @app.get("/course/columns")
        def columns():
            page = grades().handle_get_lineitems().result
            return paged(page["content"], page.get("next"))

        @app.get("/course/columns/<number>/results")
        def results(number):
            page = grades(number).handle_get_results(number).result
            return paged(page["content"], page.get("next"))

        @app.post("/course/columns/<number>/scores")
        def score(number):
            service = grades()
            reply = service.handle_resp(service.handle_update_score, line_item_id=number)
            return self.after() or ("", reply.code)

        @app.get("/open/<user>/<link>")
        def frame(user, link):
            return render_template_string(_FRAME, url=self.login_url(user, link))

        app.before_request(lambda: self.before())
        app.get("/mod/lti/auth.php")(self._authorize)
        app.get("/mod/lti/certs.php")(self.get_jwks)
        app.post("/chosen")(self._chosen)
        app.post("/mod/lti/token.php")(lambda: self.get_access_token(request.form))
        return app
