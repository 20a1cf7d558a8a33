"""The judge's verdict is that of a real Python, or a real kernel, on the same files."""

import json
import subprocess
import sys

import pytest
from jupyter_client.manager import start_new_kernel

from gradkit.records.submission import Submission
from tests.engine.ways import ways

WAYS = list(ways(400))
# Each script gets a process of its own, forked so that NumPy is imported once.
RUN_SCRIPTS = """
import json, os, sys, numpy
def is_right(folder):
    os.chdir(folder)
    sys.path[0] = folder
    sys.stdout = open(os.devnull, "w")
    scope = {"__name__": "__main__"}
    exec(open("answer.py").read(), scope)
    return scope["triple"](numpy.ones(2)).tolist() == [3, 3]
verdicts = []
for folder in sys.argv[1:]:
    if not os.fork():
        os._exit(10 + is_right(folder))
    verdicts.append({10: False, 11: True}[os.waitstatus_to_exitcode(os.wait()[1])])
print(json.dumps(verdicts))
"""
FRESH_KERNEL = """
[globals().pop(name) for name in set(globals()) - set(get_ipython().user_ns_hidden)]
import importlib, os, sys, warnings, numpy
for name in ("helpers", "fast", "core", "lib", "lib.core"):
    sys.modules.pop(name, None)
sys.path[:] = [entry for entry in sys.path if entry != "src"]
sys.path_importer_cache.clear()
numpy.seterr(over="warn")
warnings.resetwarnings()
os.chdir({folder!r})
del importlib, os, sys, warnings, numpy
"""


def written(way, folder):
    for name, text in way.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return str(folder)


def judged(judge, way):
    files = {name: text.encode() for name, text in way.files.items()}
    data = {name: files.pop(name) for name in list(files) if name.endswith(".txt")}
    return judge.judge(Submission("a", files, attachments=data), ["triple"]).exercises[0]


def assert_agrees(judge, chosen, verdicts):
    assert 0.2 < sum(verdicts) / len(verdicts) < 0.8
    results = [judged(judge, way) for way in chosen]
    differences = [
        (way.name, result.status, result.message[:200], way.cells)
        for way, result, is_right in zip(chosen, results, verdicts, strict=True)
        if result.status != ("passed" if is_right else "failed")
    ]
    assert not differences, "\n".join(map(str, differences))


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_scripts(dummy_judge, tmp_path):
    scripts = [way for way in WAYS if not way.is_notebook]
    folders = [written(way, tmp_path / str(index)) for index, way in enumerate(scripts)]
    output = subprocess.check_output([sys.executable, "-B", "-c", RUN_SCRIPTS, *folders])
    assert_agrees(dummy_judge, scripts, json.loads(output))


def test_notebooks(dummy_judge, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    notebooks = [way for way in WAYS if way.is_notebook]
    manager, client = start_new_kernel(stderr=subprocess.DEVNULL)

    def run(cell, **expressions):
        reply = client.execute(cell, user_expressions=expressions, reply=True, timeout=60)
        assert reply["content"]["status"] == "ok", (cell, reply["content"]["evalue"])
        return reply["content"]["user_expressions"]

    verdicts = []
    try:
        for index, way in enumerate(notebooks):
            run(FRESH_KERNEL.format(folder=written(way, tmp_path / str(index))))
            for cell in way.cells:
                run(cell)
            value = run("", value="triple(__import__('numpy').ones(2)).tolist()")["value"]
            verdicts.append(value["data"]["text/plain"].startswith("[3."))
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert_agrees(dummy_judge, notebooks, verdicts)
