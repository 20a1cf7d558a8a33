"""Teaches a short term with a released gradkit, and stores what it leaves. See README.md.

Everyone here is invented.
"""

import argparse
import ast
import io
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
from contextlib import closing
from pathlib import Path

from tests.released.observe import dashboard, observe, plain, verdicts

FIXTURES = Path(__file__).with_name("fixtures")
ARRAYS, NEURONS = "unit00_arrays", "unit01_neurons"
DESCENT, WEIGHTS = "unit05_optimisation", "unit06_initialisation"
STUB = "    # YOUR CODE HERE\n    raise NotImplementedError"

SETTINGS = """\
title: An invented course
timezone: Europe/Zurich
counts: latest
late: {percent_per_day: 10, grace_minutes: 15, max_percent: 50}
limits: {cpu_seconds: 0.5}
assignments:
  - {id: hw1, title: Neurons, units: [unit00_arrays, unit01_neurons], due: 2025-03-04 17:00}
  - {id: hw2, title: Descent, units: [unit05_optimisation], late: {percent_per_day: 25}}
  - {id: hw3, title: Weights, units: [unit06_initialisation], due: 2025-04-01}
units:
  - id: unit00_arrays
    title: Arrays
    exercises: [{id: as_column}, {id: column_means}, {id: center_rows}, {id: scale_columns},
                {id: weighted_sums}, {id: pick_by_label}]
  - id: unit01_neurons
    title: Neurons
    exercises: [{id: perceptron}, {id: sigmoid}, {id: sigmoid_grad, points: 2},
                {id: logistic_regression}, {id: collapse_layers, points: 2}]
    written: [{id: collapse_proof, points: 2}]
  - id: unit05_optimisation
    title: Optimisation
    exercises: [{id: gradient_step}, {id: gradient_descent}, {id: fit_line, points: 3}]
  - id: unit06_initialisation
    title: Initialisation
    exercises: [{id: fan_in}, {id: gaussian_init, points: 1.5}]
"""

FIT_LINE = '''
# %%
def fit_line(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    """The slope and intercept of the least-squares line, and its mean squared error."""
    ### BEGIN SOLUTION
    line = np.polyfit(x, y, 1)
    return line, float(np.mean((np.polyval(line, x) - y) ** 2))
    ### END SOLUTION
'''
DESCENT_CHECKS = '''"""Checks for unit 5."""

from gradkit.authoring import Exercise
from public.line_fitting import judge_fit
from public.training import BARELY_MOVED

from .descent import gradient_descent, gradient_step

fit_line = Exercise("fit_line", trial=judge_fit, explains=[BARELY_MOVED], hints=["Try polyfit."])
'''
TRIAL = '''"""An instructor's own trial. It has a fault: it assumes that a pair comes back."""

import numpy as np

from gradkit.trial import Session, Verdict
from public.training import BARELY_MOVED, checked_array


def judge_fit(session: Session) -> Verdict:
    x, truth = np.linspace(-1, 1, 20), session.rng.uniform(1, 2, 2)
    line, _ = session.call("fit_line", x, np.polyval(truth, x), cpu_seconds=2).value
    error = float(np.abs(checked_array(line, (2,), "The line") - truth).max())
    if error < 0.01:
        return Verdict(1, "The line fits.", {"error": error})
    return Verdict(0.25, "The line misses.", {"error": error}, mistakes=(BARELY_MOVED.id,))
'''

PEOPLE = {
    "ada": "Ada Invented",
    "ben": "Ben Madeup",
    "cleo": "Cléo Fictive",
    "dev": "Dev Pretend",
    "eli": "Eli Unreal",
    "fay": "Fay Imagined",
    "gus": "Gus Notional",
    "hal": "Hal Fabled",
    "ivy": "Ivy Mythical",
    "jo": "Jo Supposed",
    "kim": "Kim Makebelieve",
    "lou": "Lou Phantom",
    "max": "Max Nobody",
}
RIGHT = {
    "as_column": "return v[:, None]",
    "column_means": "return x.mean(0)",
    "center_rows": "return x - x.mean(1, keepdims=True)",
    "scale_columns": "return x * scales",
    "weighted_sums": "return x @ w",
    "pick_by_label": "return scores[np.arange(len(labels)), labels]",
    "perceptron": "return (x @ w + b >= 0).astype(int)",
    "sigmoid": "return 1 / (1 + np.exp(-z))",
    "sigmoid_grad": "return sigmoid(z) * (1 - sigmoid(z))",
    "logistic_regression": "return sigmoid(x @ w + b)",
    "collapse_layers": "return w1 @ w2, b1 @ w2 + b2",
    "gradient_step": "return w - lr * grad",
    "gradient_descent": "for _ in range(steps):\n        w = w - lr * grad_fn(w)\n    return w",
    "fit_line": "return np.polyfit(x, y, 1), 0.0",
    "fan_in": "return shape[0] if len(shape) == 2 else math.prod(shape[1:])",
    "gaussian_init": "return rng.normal(size=shape)",
}
WRONG_AXIS = {"column_means": "return x.mean(1)"}
WRONG_SIGN = {"sigmoid": "return 1 / (1 + np.exp(z))"}


def gradkit(folder, *words, allowed=(0,), **options):
    command = [sys.executable, "-m", "gradkit", *map(str, words)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)
    assert done.returncode in allowed, (words, done.stdout, done.stderr)
    return done.stdout


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def imported_names(course):
    """Every name that the course's files import from gradkit, by module."""
    found = {}
    for path in course.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and str(node.module).split(".")[0] == "gradkit":
                found.setdefault(node.module, set()).update(each.name for each in node.names)
    return {module: sorted(names) for module, names in sorted(found.items())}


def trim(course):
    """Two whole units, parts of two more, and a trial that needs no data."""
    checks, units = course / "autograder/checks", (ARRAYS, NEURONS, DESCENT, WEIGHTS)
    shutil.rmtree(course / "data")
    for folder in (checks, course / "solutions", course / "exercises"):
        for path in folder.glob("unit*"):
            if path.stem not in units:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
    unwanted = [*course.glob("animations/*.py"), *(checks / DESCENT).glob("*.py")]
    for path in [*unwanted, checks / WEIGHTS / "he.py", checks / WEIGHTS / "xavier.py"]:
        if path.stem not in ("course_functions", "descent"):
            path.unlink()
    for unit, kept, added in (
        (DESCENT, ("gradient_step", "gradient_descent"), FIT_LINE),
        (WEIGHTS, ("gaussian_init", "fan_in"), ""),
    ):
        path = course / "solutions" / f"{unit}.py"
        title, imports, *cells = re.split(r"(?m)^(?=# %%)", path.read_text("utf-8"))[1:]
        imports = re.sub(r"(?m)^from (unit|lab_tools).*\n", "", imports)
        wanted = ("# %% [markdown]", *(f"# %%\ndef {name}(" for name in kept))
        cells = [cell for cell in cells if cell.startswith(wanted)]
        path.write_text("".join([title, imports, *cells, added]), "utf-8")
    weights = "from .fans import fan_in\nfrom .gaussian import gaussian_init\n"
    write(checks, {f"{DESCENT}/__init__.py": DESCENT_CHECKS, f"{WEIGHTS}/__init__.py": weights})
    write(checks, {"public/line_fitting.py": TRIAL})
    has_format = "\nformat: 1\n" in (course / "course.yml").read_text("utf-8")
    write(course, {"course.yml": "format: 1\n" * has_format + SETTINGS})
    gradkit(course, "stubs")
    gradkit(course, "verify")


def filled(code, bodies):
    for name, body in bodies.items():
        before, found, after = code.partition(f"def {name}(")
        code = before + found + after.replace(STUB, f"    {body}", 1)
    return code


def teach(course, downloads, can_join):
    """Fills the gradebook. Returns all that the judge said, and the personal links."""
    said = set()

    def unit(name, proof="YOUR ANSWER HERE", **bodies):
        code = filled((course / "exercises" / f"{name}.py").read_text("utf-8"), RIGHT | bodies)
        return {f"{name}.py": code.replace("YOUR ANSWER HERE", proof)}

    def hw1(proof="YOUR ANSWER HERE", **bodies):
        return unit(ARRAYS, **bodies) | unit(NEURONS, proof, **bodies)

    def grade(assignment, hand_ins):
        """Each key starts the names of its files."""
        folder = downloads / f"download{len(list(downloads.glob('*')))}"
        write(folder, {a + b: text for a, files in hand_ins.items() for b, text in files.items()})
        printed = gradkit(course, "grade", folder, "--assignment", assignment, "--json")
        for result in json.loads(printed)["submissions"]:
            said.update(result["notes"])
            said.update(d["title"] for each in result["exercises"] for d in each["diagnoses"])

    def at(learner, time):
        return f"Neurons_{learner}_attempt_2025-03-{time}-00_"

    def decide(*words):
        gradkit(course, "gradebook", *words, "--who", "An Invented Teacher", "--why", "as agreed")

    def attempts(learner):
        return re.findall(r"(?m)^ *(\d+) ", gradkit(course, "gradebook", "show", learner, "hw1"))

    rows = [
        f"{name},{number},S{number},{key},Group {number % 2}\n"
        for number, (key, name) in enumerate(PEOPLE.items(), start=4401)
    ]
    write(
        downloads, {"roster.csv": "Student,ID,SIS User ID,SIS Login ID,Section\n" + "".join(rows)}
    )
    decide("roster", downloads / "roster.csv")
    proof = "Two layers are one: $W = W_1 W_2$. Then use induction, voilà."
    grade(
        "hw1",
        {
            at("ada", "03-09-00"): hw1(proof, **WRONG_AXIS),
            at("ada", "04-17-10"): hw1(proof),  # within the grace
            at("ben", "06-08-00"): hw1(proof, **WRONG_SIGN),  # two days late
            at("cleo", "08-12-00"): hw1(**WRONG_AXIS),  # within her extension
            at("dev", "02-10-00"): hw1(proof, perceptron="return missing_name"),  # chosen
            at("dev", "03-10-00"): hw1(proof, **WRONG_SIGN),
            at("dev", "09-10-00"): hw1(),
            at("eli", "03-11-00"): hw1("A proof that nobody has marked yet."),
            at("eli", "04-11-00"): hw1(as_column="while True:\n        pass"),  # withdrawn
        },
    )
    grade(
        "hw1",
        {
            "notionalgus_LATE_4407_9001_": hw1(),
            "fabledhal_LATE_4408_9002_": hw1(scale_columns="return x * * scales)"),
        },
    )
    rival = "import numpy as np\n\ndef as_column(v):\n    return v\n"
    grade(
        "hw1",
        {
            "ivy/": hw1() | {"draft.py": rival, "proof.pdf": "%PDF-1.7\n", "more.txt": rival},
            "jo/": unit(NEURONS) | {"a.py": rival, "b.py": rival.replace("v\n", "v[:, None]\n")},
            "lou/": unit(NEURONS) | {"unit00.pdf": "%PDF-1.7\n", "cut.ipynb": "{", "x.rar": "Rar!"},
            "ada-at-home/": hw1(proof, **WRONG_SIGN),
            "stranger/": {"photo.jpg": "not code"},
        },
    )
    grade(
        "hw2",
        {
            "ada/": unit(DESCENT),
            "ben/": unit(
                DESCENT, gradient_step="return w + lr * grad", fit_line="return [0, 0], 0"
            ),
            "cleo/": unit(DESCENT, fit_line="return 1.0"),  # meets the trial's fault
        },
    )
    grade("hw3", {"ada/": unit(WEIGHTS), "ben/": unit(WEIGHTS, gaussian_init="return 0")})
    if can_join:  # each sends one unit again; only fay's two attempts are joined
        grade("hw1", {"fay/": hw1(**WRONG_AXIS), "max/": hw1(**WRONG_SIGN)})
        grade("hw1", {"fay/": unit(ARRAYS), "max/": unit(NEURONS)})
        gradkit(course, "gradebook", "files", ",".join(attempts("fay")), downloads / "joined/fay")
        gradkit(course, "grade", downloads / "joined", "--assignment", "hw1")

    decide("withdraw", "ada-at-home", "hw1", attempts("ada-at-home")[0])
    decide("merge", "ada-at-home", "ada")
    decide("count", "dev", "hw1", attempts("dev")[0])
    decide("withdraw", "eli", "hw1", attempts("eli")[1])
    decide("extend", "cleo", "hw1", "2025-03-09 17:00")
    decide("late", "hal", "hw1", "1")
    decide("late", "ivy", "hw1", "2025-03-20 09:00")  # past the largest penalty
    decide("mark", "ada,dev", "collapse_proof", "2")
    decide("mark", "ben", "collapse_proof", "1,5")
    decide("mark", "ivy", "collapse_proof", "1")
    decide("mark", "ben", "sigmoid", "0.75")
    decide("mark", "ben", "hw3", "2")
    decide("excuse", "kim,dev", "hw3")
    decide("excuse", "dev", "hw3", "--undo")
    comments = {"sigmoid": "Mind the sign.", "hw1": "=Good work, and très clear."}
    for item, text in comments.items():
        decide("comment", "ben,dev", item, text)
    decide("publish", "hw1")
    links = issue_links(course, ["ben", "dev"])
    upload(course, links["dev"], "hw2", unit(DESCENT, gradient_step="return w - grad"))
    return {*said, *comments.values()}, links


def issue_links(course, learners):
    """No command makes links, so this calls what the release's dashboard calls."""
    code = """
import json, sys
from gradkit.course import find_course
from gradkit.gradebook import Gradebook, audit, people

with Gradebook(find_course()) as book:
    chosen = [people.find_learner(book, each) for each in sys.argv[1:]]
    print(json.dumps(people.issue_links(book, chosen, audit.Signature("An Invented Teacher", ""))))
"""
    printed = subprocess.check_output([sys.executable, "-c", code, *learners], cwd=course)
    return dict(zip(learners, json.loads(printed), strict=True))


def upload(course, token, assignment, files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    with dashboard(course) as fetch:
        fetch(f"/learn/{token}/submit?assignment={assignment}", packed.getvalue())
        with closing(sqlite3.connect(course / ".gradkit/gradebook.db")) as db:
            done = "SELECT (SELECT count(public_result) FROM contents) > count(*) FROM queue"
            while not db.execute(done).fetchone()[0]:
                time.sleep(0.2)


def learn(course, top):
    """A learner works in a kit, and packs hw1. Returns what the release said of that work."""
    gradkit(course, "release", top / "kit", "--assignments", "hw1,hw2")
    (top / "kit.zip").unlink()
    kit, engine = top / "kit", {"env": os.environ | {"PYTHONPATH": str(top / "kit/engine")}}
    # `update` refuses an older release, and the tests' clock may be behind this one.
    manifest = kit / "course/release.json"
    manifest.write_text(
        re.sub(r'(?<="built":")[^"]*', "2025-02-01T09:00:00Z", manifest.read_text())
    )
    for name in (ARRAYS, DESCENT):
        script = kit / "exercises" / f"{name}.py"
        script.write_text(filled(script.read_text("utf-8"), RIGHT | WRONG_AXIS), "utf-8")
    path = kit / "exercises" / f"{NEURONS}.ipynb"
    notebook = json.loads(path.read_bytes())
    bodies = {"perceptron": RIGHT["perceptron"], **WRONG_SIGN}
    for cell in notebook["cells"]:
        code = filled("".join(cell["source"]), bodies)
        cell["source"] = code.replace("YOUR ANSWER HERE", "Products of matrices are matrices.")
    path.write_text(json.dumps(notebook, indent=1))
    write(kit, {"exercises/my_notes.md": "Ask about axes.\n"})
    gradkit(kit, "reset", "pick_by_label", **engine)
    gradkit(kit, "hint", "sigmoid", **engine)
    checked = verdicts(gradkit(kit, "check", "--json", allowed=(1,), **engine))
    gradkit(kit, "submit", "hw1", "--learner", "kim", "--out", top / "handed-in.zip", **engine)
    later = shutil.copytree(top, top.with_name("later"))
    hint = re.findall(r"Hint 2 of \d: (.*)", gradkit(later / "kit", "hint", "sigmoid", **engine))[0]
    graded = verdicts(gradkit(later / "course", "grade", later / "handed-in.zip", "--json"))
    return {"check": checked.popitem()[1], "second hint": hint, "graded": graded}


def pack(top, target):
    def anonymous(entry):
        # The cached cases of gaussian_init are noise, which would be most of the archive.
        if re.search(r"/__pycache__$|/cache/\w+/gaussian_init\.", entry.name):
            return None
        return entry.replace(uid=0, gid=0, uname="", gname="", mtime=1738400400, deep=False)

    with tarfile.open(target, "w:xz") as archive:
        for path in sorted(top.iterdir()):
            archive.add(path, path.name, filter=anonymous)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the release's files")
    parser.add_argument("name", help="its commit")
    parser.add_argument("--first", action="store_true", help="no kit, and no joining of attempts")
    given = parser.parse_args()
    os.environ["PYTHONPATH"] = str(given.source.resolve() / "autograder")
    with tempfile.TemporaryDirectory() as scratch:
        top, course = Path(scratch, "top"), Path(scratch, "top/course")
        where = [sys.executable, "-c", "import gradkit; print(gradkit.__file__)"]
        assert os.environ["PYTHONPATH"] in subprocess.check_output(where, cwd=scratch, text=True)
        gradkit(scratch, "new", course)
        expected = {"imports": imported_names(course)}
        trim(course)
        said, expected["links"] = teach(course, Path(scratch, "downloads"), not given.first)
        gradkit(course, "gradebook", "backup", top / "backup.db")
        with closing(sqlite3.connect(top / "backup.db")) as db:
            attempts = [number for (number,) in db.execute("SELECT id FROM works")]
        seen = observe(course, [*PEOPLE, "stranger"], attempts)
        phrases = sorted(map(plain, said))
        pages = {n: [p for p in phrases if p in text] for n, text in seen["feedback"].items()}
        expected |= seen | {"feedback": pages}
        if not given.first:
            expected["kit"] = learn(course, top)
        for path in top.rglob("*"):
            if path.is_file() and path.suffix != ".pyc":
                for place in (scratch, str(given.source.resolve()), sys.prefix, sys.base_prefix):
                    assert f"{place}/".encode() not in path.read_bytes(), (path, place)
        FIXTURES.mkdir(exist_ok=True)
        pack(top, FIXTURES / f"{given.name}.tar.xz")
    text = json.dumps(expected, indent=1, ensure_ascii=False)
    (FIXTURES / f"{given.name}.json").write_text(f"{text}\n", "utf-8")


if __name__ == "__main__":
    main()
