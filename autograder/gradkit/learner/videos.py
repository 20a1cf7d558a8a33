"""The video chapter that helps with a result."""

from gradkit.records import ExerciseResult
from gradkit.suite_store import SuiteStore
from gradkit.video.catalogue import Catalogue, Link, default_folder


def videos_for(suites: SuiteStore, results: list[ExerciseResult]) -> dict[str, Link]:
    """By exercise: the chapter on its first diagnosis, or else on the exercise itself."""
    catalogue = Catalogue(default_folder(suites.course))
    links = {}
    for result in results:
        sections = [each.section for each in result.diagnoses if each.section]
        if link := catalogue.explaining(result.id, [*sections, suites[result.id].section][0]):
            links[result.id] = link
    return links
