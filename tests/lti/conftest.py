import html
import re
import threading
from contextlib import closing

import pytest
import requests
from werkzeug.serving import make_server

from gradkit.dashboard.app import create_app
from gradkit.dashboard.site import Site
from gradkit.gradebook.book import set_fact
from gradkit.integrations.lti.sync import sync
from tests.dashboard.conftest import book, graded_once  # noqa: F401
from tests.dashboard.support import Staff
from tests.lti.platform import TEACHER, Lms, key


def fields_in(page):
    return {n: html.unescape(v) for n, v in re.findall(r'name="(\w+)" value="(.*?)"', page)}


class Pair:
    """gradkit on localhost, and an LMS on 127.0.0.1, which is another site to a browser."""

    def __init__(self, site, app, lms):
        self.site, self.book, self.lms, self.owner = site, site.book, lms, Staff(app)

    def signed(self, user, link="menu"):
        """The form that the LMS has the browser send."""
        return fields_in(requests.get(self.lms.login_url(user, link), timeout=30).text)

    def send(self, form, origin=None):
        headers = {"Origin": origin or self.lms.url}
        return requests.post(f"{self.site.address}/lti/launch", form, headers=headers, timeout=30)

    def launch(self, user, link="menu"):
        return self.send(self.signed(user, link))

    def add_link(self, position=0):
        offered = re.findall(r'name="JWT" value="(.+?)"', self.launch("t", "choose").text)
        return requests.post(f"{self.lms.url}/chosen", {"JWT": offered[position]}, timeout=30)

    def register(self):
        return self.owner.post("/lms", kind="moodle", address=self.lms.url, client_id="client-7")

    def sync(self, **options):
        sync(self.book, **options)


@pytest.fixture
def apart(book, tmp_path):  # noqa: F811
    with book.writing() as db:  # making a key is slow
        set_fact(db, "lms signing key", key("tool").export_to_pem(True, None).decode())
    server = make_server("127.0.0.1", 0, None, threaded=True)
    address = f"http://localhost:{server.port}"
    with closing(Site(book, tmp_path, address, jobs=1)) as site, closing(Lms(tool=address)) as lms:
        server.app = create_app(site)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        lms.enrol("t", "Tia Marsh", TEACHER)
        for number, name in enumerate(("ann", "bo", "cy", "di", "fay"), 1):
            lms.enrol(f"u{number}", name.title(), lis_person_sourcedid=name)
        yield Pair(site, server.app, lms)
        server.shutdown()
        server.server_close()


@pytest.fixture
def pair(apart):
    """Connected, with the first assignment linked."""
    apart.register()
    apart.launch("t")
    apart.owner.post("/lms/accept", course="deployment-1 course-1")
    assert apart.add_link().text == "Added Scaling"
    apart.sync()
    return apart
