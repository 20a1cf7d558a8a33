"""A plain static host, and a learner at a browser."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from axe_playwright_python.sync_playwright import Axe

from gradkit.authoring.regions import SOLUTION_REGION
from gradkit.site.browser.bringing import bring
from gradkit.support import layout
from tests.dashboard.test_browser import RULES_OF_LOOKS

_RUN_AXE = "async ([part, how]) => (await axe.run(part, {...how, preload: false})).violations"
SUB_PATH = "a/sub path"
# The hook that a server uses, so that a test can ask Python without typing.
OPEN_HOST = "export default { connect: (site) => Object.assign(window, site) };"


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *words):
        pass


@contextmanager
def hosting(root):
    """The address of the site in `root`'s sub-path, and a function that unplugs the server."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()

        def unplug():
            server.shutdown()
            server.server_close()

        yield f"http://127.0.0.1:{server.server_port}/{SUB_PATH.replace(' ', '%20')}/", unplug
        unplug()


def solved_texts(course, handout):
    """Each cell as the course's solutions fill it."""
    paths = (course.root / layout.SOLUTIONS / each.file for each in handout.lessons.values())
    files = {p.name: SOLUTION_REGION.sub(r"\g<body>", p.read_text()).encode() for p in paths}
    return dict(bring(handout, files).texts)


def cell_of(page, exercise):
    return page.get_by_role("group", name=f"Exercise {exercise}", exact=True)


def type_answer(page, exercise, body):
    """In place of the cell's last line."""
    cell = cell_of(page, exercise)
    cell.get_by_role("textbox").focus()
    page.keyboard.press("Control+End")
    page.keyboard.press("Shift+Home")
    page.keyboard.insert_text(body)
    return cell


def press(cell, name):
    cell.get_by_role("button", name=name, exact=True).click()


def without_python(context):
    """Its download never ends, as on a very slow line. That also spares the test's time."""
    context.route("**/*.wasm", lambda route: None)
    return context


def serious_findings(page, within="html"):
    """In light at a laptop's width, and in dark at a phone's. Nothing may stick out sideways."""
    page.evaluate(Axe().axe_script)
    findings = []
    for scheme, width, rules in (("light", 1366, {}), ("dark", 390, RULES_OF_LOOKS)):
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        page.set_viewport_size({"width": width, "height": 800})
        report = page.evaluate(_RUN_AXE, [within, {"resultTypes": ["violations"], **rules}])
        serious = (each for each in report if each["impact"] in ("serious", "critical"))
        findings += [(scheme, each["id"], each["nodes"][0]["html"]) for each in serious]
        if page.evaluate("document.documentElement.scrollWidth") > width:
            findings.append((scheme, "wider than the screen", page.url))
    return findings
