"""`gradkit render --from`: what it says when there is nothing to draw, and a render in a kit."""

import av
import pytest

from gradkit.authoring.recorder import checks_of, reference_of
from gradkit.authoring.standalone import as_source
from gradkit.cli import main
from gradkit.kit.release import release
from gradkit.video.catalogue import Catalogue
from tests.kit.conftest import Kit


@pytest.fixture
def render(course, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("gradkit.cli.render.find_course", lambda: course)

    def run(source, *words):
        (tmp_path / "mine.py").write_text(source)
        places = ["--from", str(tmp_path / "mine.py"), "--out", str(tmp_path / "out")]
        status = main(["render", *places, *words])
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture(scope="module")
def right_softmax(course):
    return as_source(reference_of(course, checks_of(course, "softmax")), "softmax")


@pytest.mark.parametrize(
    ("body", "words", "status", "message"),
    [
        ("raise NotImplementedError", ["--only", "softmax"], 1, "no answer yet to softmax"),
        ("return 1 / 0", [], 1, "It raised ZeroDivisionError"),
        ("while True: pass", [], 1, "Is there an endless loop?"),
        ("return z +", [], 1, "syntax error"),
        ("return z", ["--only", "sigmoid"], 2, "sigmoid has no replay. These have one: softmax,"),
        ("return z", ["--only", "softmx"], 2, "softmax"),
        ("return z", ["4"], 2, "A replay takes no UNIT"),
    ],
)
def test_nothing_to_draw_gets_a_message(render, tmp_path, body, words, status, message):
    outcome, text = render(f"def softmax(z):\n    {body}\n", *words)
    assert (outcome, message in text) == (status, True), text
    assert not (tmp_path / "out").exists()


def test_right_answer_has_no_bug(render, right_softmax):
    assert render(right_softmax) == (0, "No bug to replay. Right on every public case: softmax.\n")


def test_first_wrong_exercise_is_chosen(render, right_softmax, tmp_path):
    wrong = "def max_pool_forward(x, size=2, stride=2):\n    return x\n"
    later = "def max_pool_backward(dout, x, size=2, stride=2):\n    return x\n"
    assert render(right_softmax + later + wrong, "--sheet")[0] == 0
    sheets = [path.name for path in (tmp_path / "out").iterdir()]
    assert sheets == ["replay_max_pool_forward-sheet1.png"]


def test_released_kit_renders_a_replay(course, tmp_path):
    [first, *_] = (a for a in course.settings.assignments if "unit02_activations" in a.units)
    release(course, tmp_path / "kit", [first.id])
    kit = Kit(tmp_path / "kit")
    kit.answer("unit02_activations.ipynb", "softmax", "return np.exp(z) / np.exp(z).sum()")
    done = kit.run("render", "--from", "exercises/unit02_activations.ipynb", "--draft")
    assert done.returncode == 0, done.stdout + done.stderr
    with av.open(kit.root / "videos/replay_softmax.mp4") as movie:
        [stream] = movie.streams.video
        assert (stream.codec_context.name, stream.width, stream.height) == ("h264", 854, 480)
        assert 15 <= movie.duration / av.time_base <= 40
    assert "Mistake: " in (kit.root / "videos/replay_softmax.vtt").read_text()
    assert Catalogue(kit.root / "videos").videos == {}  # a replay is not listed as a lecture
