"""`gradkit stubs`"""

from argparse import ArgumentParser, Namespace

from gradkit.authoring.scripts import Scripts
from gradkit.authoring.stubs import stub_files
from gradkit.course import find_course
from gradkit.support.errors import GradkitError
from gradkit.support.files import replacing


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("units", nargs="*", metavar="UNIT", help="only these (default: all)")


def run(arguments: Namespace) -> int:
    course = find_course()
    if not course.is_editable:
        raise GradkitError("There is no course of your own here. Make one: gradkit new DIR")
    units = [course.unit(name).id for name in arguments.units]
    scripts = Scripts(course)
    scripts.require_sound(units or scripts.units)
    for path, text in stub_files(course, units).items():
        if not path.exists() or path.read_text("utf-8") != text:
            with replacing(path) as draft:
                draft.write_text(text, "utf-8")
            print(f"Wrote {path.relative_to(course.root)}")
    return 0
