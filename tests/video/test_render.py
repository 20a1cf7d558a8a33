"""`gradkit render`, on a small course, with the real Manim and encoder."""

import shutil
import signal
import subprocess
import sys
import time

import av
import numpy as np
import psutil
import pytest

from benchmarks.render import compare, stock_command
from gradkit.cli import main
from gradkit.video.catalogue import Catalogue
from gradkit.video.film import film
from gradkit.video.playback import load_lecture
from gradkit.video.quality import DRAFT

ENDLESS = """
from pathlib import Path

from vocabulary import Lecture, Number


class Endless(Lecture):
    def construct(self):
        number = Number(0, "n")
        self.play(number.to(1))
        Path(__file__).with_suffix(".started").touch()
        self.play(number.to(1e6), run_time=1e6)
"""


@pytest.fixture(autouse=True)
def own_modules(monkeypatch):
    """A process renders one course, but the tests' process renders several."""
    monkeypatch.setattr(sys, "path", [each for each in sys.path if "animations" not in each])
    original = sys.modules.pop("course_functions", None)
    yield
    sys.modules.pop("course_functions", None)
    if original:
        sys.modules["course_functions"] = original


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_draft_has_its_streams_chapters_and_captions(small_course):
    assert main(["render", "--draft"]) == 0
    videos = small_course / "videos"
    with av.open(str(videos / "unit01_adding.mp4")) as movie:
        [stream] = movie.streams.video
        assert (stream.name, stream.pix_fmt, stream.width, stream.height) == (
            "h264",
            "yuv420p",
            854,
            480,
        )
        assert not movie.streams.audio
        assert movie.duration / av.time_base == pytest.approx(4, abs=0.002)
        chapters = [(c["metadata"]["title"], c["start"] * c["time_base"]) for c in movie.chapters()]
        assert chapters == [("Start", 0), ("The sum", 2)]
        assert len(list(movie.decode(video=0))) < 30, "stills are not encoded again and again"
    assert (videos / "unit01_adding.vtt").read_text() == (
        "WEBVTT\n\n00:00:00.000 --> 00:00:02.000\nOne &lt;b&gt;&amp; two.\n\n"
        "00:00:02.000 --> 00:00:04.000\nIt grows.\n"
    )
    catalogue = Catalogue(videos)
    assert catalogue.explaining("add") == (videos / "unit01_adding.mp4", "The sum", 2)
    assert {*catalogue.files("unit01_adding"), videos / "index.html"} == set(videos.iterdir())


def test_plain_manim_draws_the_same_video(small_course, tmp_path):
    script = small_course / "animations/unit01_adding.py"
    command = stock_command(script, "Adding", DRAFT, tmp_path / "media")
    subprocess.run([sys.executable, *command], check=True, capture_output=True)
    assert main(["render", "1", "--draft", "--out", str(tmp_path)]) == 0
    stock = next(tmp_path.rglob("Adding.mp4"))
    likeness = compare(tmp_path / "unit01_adding.mp4", stock, DRAFT.rate)
    assert likeness.frames == 60
    assert likeness.psnr >= 45


def test_a_failure_in_the_encoders_thread_leaves_no_video(small_course, monkeypatch):
    def fail(*_):
        raise RuntimeError("cannot convert")

    monkeypatch.setattr("gradkit.video.encoder.Encoder._convert", fail)
    with pytest.raises(RuntimeError, match="cannot convert"):
        film(load_lecture(small_course / "animations/unit01_adding.py"), small_course, "x", DRAFT)
    assert not list(small_course.glob("x.*"))


def test_only_a_change_that_matters_renders_again(small_course, capsys):
    def renders():
        assert main(["render", "--draft"]) == 0
        return "up to date" not in capsys.readouterr().out

    solution, movie = (
        small_course / "solutions/unit01_adding.py",
        small_course / "videos/unit01_adding.mp4",
    )
    assert renders()
    assert not renders()
    edit(solution, "def add", "# New lesson text.\ndef add")
    (small_course / "solutions/unit02_again.py").write_text("unused = 1\n")
    assert not renders()
    edit(solution, "a + b", "b + a")
    assert renders()
    edit(small_course / "animations/vocabulary/style.py", "SMALLEST = 18", "SMALLEST = 19")
    assert renders()
    movie.write_bytes(movie.read_bytes()[:-9])
    assert renders()


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize(("ending", "jobs"), [("SIGINT", "2"), ("SIGKILL", "1")])
def test_interruption_keeps_the_old_video_and_leaves_nothing_else(small_course, ending, jobs):
    assert main(["render", "--draft"]) == 0
    before = {path: path.read_bytes() for path in (small_course / "videos").iterdir()}
    for name in ("unit01_adding", "unit02_again"):
        (small_course / f"animations/{name}.py").write_text(ENDLESS)
    command = [sys.executable, "-m", "gradkit", "render", "--draft", "--jobs", jobs]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            while not list(small_course.glob("animations/*.started")):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.05)
            workers = psutil.Process(process.pid).children()
            process.send_signal(getattr(signal, ending))
            assert process.communicate(timeout=60)[1] == b""
        finally:
            process.kill()
    assert process.returncode == (130 if ending == "SIGINT" else -9)
    assert {path: path.read_bytes() for path in (small_course / "videos").iterdir()} == before
    alive = psutil.wait_procs(workers, timeout=0.5)[1]
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_broken_script_names_its_line_and_stops_no_other(small_course, capsys, jobs):
    (small_course / "animations/unit02_again.py").write_text("import vocabulary\n1 / 0\n")
    assert main(["render", "again", "adding", "--draft", "--jobs", jobs]) == 2
    assert "unit02_again.py, line 2: ZeroDivisionError" in capsys.readouterr().err
    assert list(Catalogue(small_course / "videos").videos) == ["unit01_adding"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["3"], "unit03_unfilmed has no lecture. Choose from: unit01_adding."),
        (["--jobs", "0"], "--jobs must be at least 1"),
        (["--out", "course.yml"], "course.yml is a file"),
    ],
)
def test_bad_arguments(small_course, capsys, words, message):
    assert main(["render", *words]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        ("ModuleNotFoundError(name='manim')", "manim is not installed"),
        ("ImportError('libcairo.so.2: cannot open')", "system library (libcairo.so.2"),
    ],
)
def test_missing_manim_says_what_to_install(small_course, monkeypatch, capsys, failure, message):
    (small_course / "manim.py").write_text(f"raise {failure}")
    monkeypatch.syspath_prepend(small_course)
    monkeypatch.delitem(sys.modules, "manim")
    assert main(["render"]) == 2
    error = capsys.readouterr().err
    assert message in error
    assert 'pip install "manim[typst]==0.22.0"' in error
    assert sys.platform != "linux" or "libcairo2-dev libpango1.0-dev" in error


def test_sheet_reports_faults_and_renders_no_video(small_course, capsys):
    assert main(["render", "--sheet"]) == 1
    assert "lasts 0:04" in capsys.readouterr().out
    assert [each.name for each in small_course.glob("videos/*")] == ["unit01_adding-sheet1.png"]


def test_narration_sets_the_pace_and_is_cached(small_course, tmp_path, monkeypatch):
    from gradkit.support.errors import GradkitError
    from gradkit.video import narration

    try:
        narration._fetch_voice()
    except GradkitError as error:
        pytest.skip(str(error))
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / name)
    long = "It grows, slowly but surely, from three all the way up to eight."
    edit(small_course / "animations/unit01_adding.py", "It grows to eight.", long)
    assert main(["render", "--draft", "--narrate"]) == 0
    last = Catalogue(small_course / "videos").videos["unit01_adding"].captions[-1]
    with av.open("videos/unit01_adding.mp4") as movie:
        sound = np.concatenate([frame.to_ndarray()[0] for frame in movie.decode(audio=0)])
    loud = np.flatnonzero(abs(sound) > 0.05) / narration.SAMPLE_RATE
    assert last.start + 2.5 < loud[-1] < last.end
    monkeypatch.delattr(narration, "_fetch_voice")
    assert narration.Narrator().length(long) == pytest.approx(last.end - last.start - 0.5, abs=0.07)


def test_browser_plays_and_seeks_from_the_index(small_course, browser_page):
    assert main(["render", "--draft"]) == 0
    page = browser_page
    page.goto((small_course / "videos/index.html").as_uri())
    assert page.inner_text("h1") == "Sums & <things>: the lectures"
    page.click("summary")
    assert "One <b>& two." in page.inner_text("details")
    page.eval_on_selector("video", "v => { v.onseeked = () => { v.sought = v.currentTime } }")
    page.click("a[data-start='2.0']")
    page.wait_for_function("document.querySelector('video').ended")
    played = "v => [v.sought, v.duration, v.videoWidth]"
    sought, *size = page.eval_on_selector("video", played)
    assert 2 <= sought < 4
    assert size == [4, 854]


@pytest.fixture
def browser_page():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        if not page.evaluate("new Audio().canPlayType('video/mp4; codecs=\"avc1.64001f\"')"):
            pytest.skip("this build of Chromium has no H.264 decoder")
        yield page
