"""Each explorer in Chromium, with an empty, a right and a wrong answer."""

import base64
import io
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.site import support
from tests.site.support import cell_of, press
from tests.site.test_real_site import (  # noqa: F401
    course,
    handout,
    host_root,
    real_kit,
    secret,
    solved,
)

# ruff: noqa: F811

HOST = """export default {
    connect: (site) => Object.assign(window, site),
    kept: async () => window.trained && new Uint8Array(window.trained),
};"""
SEVEN = [(0.25, 0.25), (0.72, 0.22), (0.55, 0.55), (0.42, 0.85)]


class Learner:
    """Has solved the whole course, but for what a test changes."""

    def __init__(self, page, address, course, handout, solved):
        self.page, self.address, self.course = page, address, course
        self.handout, self.solved = handout, solved

    def open(self, name, exercise):
        self.page.route(
            "**/host.js", lambda route: route.fulfill(body=HOST, content_type="text/javascript")
        )
        self.page.goto(f"{self.address}{self.course.unit_of[exercise].id}.html")
        self.explorer = self.page.locator(f"[data-explorer={name}]")
        self.exercise = exercise
        self.explorer.scroll_into_view_if_needed()
        expect(self.explorer).to_have_attribute("data-source", "recorded")
        self.page.evaluate("(all) => all.map((each) => store.put(...each))", [*self.solved.items()])
        return self.explorer

    def answer(self, source, old="", new="", exercise=""):
        """Runs an edited solution, or the stub if the explorer should then play its recording."""
        key = (
            f"cell/{self.course.unit_of[exercise or self.exercise].id}/{exercise or self.exercise}"
        )
        text = self.handout.cells[key].text if source == "recorded" else self.solved[key]
        assert old in text
        self.page.evaluate("(entry) => store.put(...entry)", [key, text.replace(old, new)])
        cell = cell_of(self.page, self.exercise)
        press(cell, "Run")
        expect(cell.locator(".outcome")).to_have_attribute("aria-busy", "false")
        self.explorer.evaluate("(element) => element.scrollIntoView()")
        self.page.evaluate("new Promise((f) => requestAnimationFrame(() => setTimeout(f, 30)))")
        expect(self.explorer).to_have_attribute("aria-busy", "false")
        expect(self.explorer).to_have_attribute("data-source", source)

    def draw(self, points):
        """With a finger."""
        pad = self.explorer.get_by_role("application")
        pad.scroll_into_view_if_needed()
        box = pad.bounding_box()
        places = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points]
        screen = self.page.context.new_cdp_session(self.page)
        for number, (x, y) in enumerate(places):
            kind = "touchMove" if number else "touchStart"
            screen.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]}
            )
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def finds_it_accessible(self):
        assert support.serious_findings(self.page, within="[data-explorer]") == []


@pytest.fixture
def learner(visitor, host_root, course, handout, solved):
    with support.hosting(host_root) as (address, _):
        page = visitor(has_touch=True, reduced_motion="reduce").new_page()
        yield Learner(page, address, course, handout, solved)


def test_the_two_passes(learner):
    passes = learner.open("passes", "tiny_backprop")
    row = passes.get_by_role("row", name="w1[1, 2]")
    passes.get_by_role("button", name="Step 6").press("Enter")
    expect(row.get_by_role("cell")).to_have_text(["−0.1068", "−0.1068", "✓"])  # as in the lesson

    learner.answer("own")
    expect(passes.locator(".x-agrees")).to_have_count(13)
    learner.answer("faulty", "da1 * a1 * (1 - a1)", "da1")
    expect(row.get_by_role("cell")).to_have_text(["−0.5431", "−0.1068", "✗"])
    expect(passes).to_contain_text("9 of the 13 gradients differ")
    learner.finds_it_accessible()
    learner.answer("faulty", "dense_backward(dz1, x, w1)", "dense_backward(dz1, x, w3)")
    expect(passes.locator(".x-problem")).to_contain_text(re.compile(r"w3.*line \d+", re.DOTALL))

    learner.exercise = "tiny_forward"
    learner.answer("faulty", "return a1, pred", "return a1")
    expect(passes).to_contain_text("tiny_forward should return (a1, pred)")
    learner.answer("recorded")
    expect(passes).to_contain_text("Write tiny_forward")
    expect(passes.locator(".x-agrees")).to_have_count(13)


def test_the_playground(learner):
    playground = learner.open("playground", "adam_step")

    def share_right_after(steps):
        for _ in range(steps):
            epoch = playground.locator(".x-count").text_content()
            press(playground, "Step")
            expect(playground.locator(".x-count")).not_to_have_text(epoch)
        return int(re.search(r"(\d+)% right", playground.locator(".x-chart").text_content())[1])

    learner.answer("recorded")
    playground.get_by_label("Dropout").select_option("0.5")
    playground.get_by_label("Activation").select_option("ReLU")
    expect(playground.get_by_label("Dropout").locator(":checked")).to_have_text("None")
    expect(playground).to_contain_text("Write adam_step,")
    assert share_right_after(7) > 90

    learner.answer("own")
    for name, choice in {"Dropout": "0.2", "Initialisation": "He"}.items():
        playground.get_by_label(name).select_option(choice)
        expect(playground).to_have_attribute("aria-busy", "false")
    assert share_right_after(7) > 90
    learner.finds_it_accessible()
    learner.answer("own", "w - corrected_lr", "w + corrected_lr")
    assert share_right_after(7) < 60
    learner.answer("own", "return w - ", "return w @ ")
    press(playground, "Train")
    expect(playground.locator(".x-problem")).to_contain_text("unit05_optimisation.py, line")
    expect(playground.get_by_role("button", name="Train")).to_be_visible()


def test_the_convolution(learner):
    convolution = learner.open("convolution", "conv2d_forward")
    value = convolution.locator(".x-result")
    learner.answer("recorded")
    convolution.get_by_label("Stride").press("ArrowRight")
    expect(convolution).to_contain_text("Map 14 × 14")
    convolution.get_by_role("application").first.press("ArrowLeft")
    window = [float(x) for x in convolution.locator(".x-numbers").first.inner_text().split()]
    right = f"{np.dot(window, [-1, 0, 1] * 3):.2f}"
    assert float(right) > 0.5
    expect(value).to_have_text(right)

    learner.answer("own")
    expect(value).to_have_text(right)
    learner.answer("faulty", "w.reshape(", "w[..., ::-1, ::-1].reshape(")
    expect(value).to_have_text(f"−{right}")
    expect(convolution).to_contain_text(f"should be {right}")
    learner.finds_it_accessible()
    learner.answer("faulty", "_pad_images(x, pad)", "x")
    expect(convolution.locator(".x-problem")).to_contain_text("unit08_convolution.py, line")


def test_the_pooling(learner):
    pooling = learner.open("pooling", "max_pool_forward")
    learner.answer("recorded")
    picture = pooling.get_by_role("application").last
    side = picture.bounding_box()["width"] / 14
    picture.tap(position={"x": 4.5 * side, "y": 4.5 * side})
    expect(pooling).to_contain_text("row 4, column 4")
    window = [float(x) for x in pooling.locator(".x-numbers").inner_text().split()]
    assert max(window) > np.mean(window) + 0.1

    learner.answer("own")
    expect(pooling.locator(".x-result")).to_have_text(f"{max(window):.2f}")
    learner.answer("faulty", "windows.max(", "windows.min(")
    expect(pooling.locator(".x-result")).to_have_text(f"{min(window):.2f}")
    learner.answer("faulty", "return out", "return out[:, :, 1:]")
    expect(pooling).to_contain_text("Map 13 × 14")
    expect(pooling).to_contain_text("(1, 1, 13, 14), where (1, 1, 14, 14) is needed")


def test_the_learners_own_network_reads_a_drawn_seven(learner, host_root):
    digit = learner.open("digit", "cnn_logits")
    read = digit.locator("output")
    learner.answer("recorded")
    digit.get_by_role("button", name="A sample 3").tap()
    expect(read).to_have_text("3")
    learner.draw(SEVEN)
    expect(read).to_have_text("?")

    learner.answer("own")
    expect(digit.locator(".x-answer")).to_contain_text("Your network reads7")
    expect(digit.locator(".x-unseen")).to_have_count(0)
    learner.finds_it_accessible()
    learner.answer("own", 'params["fc2_w"], params["fc2_b"])', 'params["fc2_w"][:, ::-1], 0)')
    expect(read).to_have_text("2")
    learner.answer("faulty", "flatten(x)", "x")
    expect(digit.locator(".x-problem")).to_contain_text("line")
    expect(digit.locator(".x-unseen")).to_contain_text(["Dense layer and ReLU"])

    learner.answer("own")
    for key in ["Delete", "Space", *["ArrowDown"] * 8, "Space"]:
        digit.get_by_role("application").press(key)
    expect(read).to_have_text("1")

    weights, file = dict(np.load(next(host_root.rglob("cnn-weights-*")))), io.BytesIO()
    np.savez(file, **weights | {key: np.roll(weights[key], 3, -1) for key in ("fc2_w", "fc2_b")})
    for data, refusal, answer in [(b"text", "does not hold", "1"), (file.getvalue(), "^$", "4")]:
        chosen = {"name": "train_cnn.npz", "mimeType": "application/zip", "buffer": data}
        digit.locator("[type=file]").set_input_files(chosen)
        expect(digit.locator("[role=alert]")).to_have_text(re.compile(refusal))
        expect(read).to_have_text(answer)

    np.savez(file := io.BytesIO(), **weights)
    learner.page.evaluate(
        "(text) => { trained = python.bytesOf(text) }", base64.b64encode(file.getvalue()).decode()
    )
    learner.answer("own")
    expect(digit.locator("option:checked")).to_have_text("Yours, from the server")
    expect(read).to_have_text("1")
