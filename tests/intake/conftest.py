import pytest

from tests.intake.downloads import read, written, zipped


@pytest.fixture(params=["folder", "zip", "wrapped zip", "zip in a folder"])
def download(request, tmp_path, dummy_judge):
    """Reads the same files in each of the ways that they reach an instructor's disk."""

    def save_and_read(files, name="download"):
        if request.param == "folder":
            return read(written(tmp_path / name, files), dummy_judge.course)
        if request.param == "wrapped zip":
            files = {f"{name}/{path}": data for path, data in files.items()}
            files |= {f"__MACOSX/{name}/._x.py": b"\0\5", ".DS_Store": b"\0"}
        folder = written(tmp_path / name, {f"{name}.zip": zipped(files)})
        is_inside = request.param == "zip in a folder"
        return read(folder if is_inside else folder / f"{name}.zip", dummy_judge.course)

    return save_and_read
