import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = {"service_workers": "block", "reduced_motion": "reduce"}  # both cost much CPU

expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visitor(browser):
    """Makes a new browser profile. The test fails on a script's error or a foreign request."""
    contexts, faults = [], []

    def note_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "data:", "blob:")):
            faults.append(request.url)

    def visit(**options):
        context = browser.new_context(**(QUIET | options))
        context.set_default_timeout(120_000)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
        context.on("request", note_request)
        contexts.append(context)
        return context

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
