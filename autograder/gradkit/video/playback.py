"""Runs a Manim scene without Manim's file writer, its cache or its whole-frame drawing."""

import importlib.util
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from manim import CairoRenderer, Scene, tempconfig

from gradkit.support.errors import GradkitError
from gradkit.video.camera import ImageCamera
from gradkit.video.quality import Quality

Watcher = Callable[[Any], None]


class Player(CairoRenderer):
    """Steps through each `play`. Without `on_frames` it jumps straight to the end of each."""

    def __init__(self) -> None:
        super().__init__(camera_class=ImageCamera)
        self.on_frames: Callable[[Any, int], None] | None = None  # the scene, and for how many
        self.after_play: Watcher | None = None
        self.frames = 0

    def init_scene(self, *_: Any) -> None:
        """Nothing is written, so there is nothing to open."""

    def play(self, scene: Scene, *animations: Any, **timing: Any) -> None:
        scene.compile_animation_data(*animations, **timing)
        rate = self.camera.frame_rate
        for animation in scene.animations:
            animation._setup_scene(scene)
            animation.begin()
        if scene.is_current_animation_frozen_frame():
            count = int(scene.duration * rate)
            if self.on_frames:
                self.on_frames(scene, count)
            scene.remove(scene.animations[0].mobject)  # each wait leaves an empty one behind
        else:
            count = math.ceil(scene.duration * rate)
            self._animate(scene, count)
        self.frames += count
        self.time = self.frames / rate
        self.num_plays += 1
        if self.after_play:
            self.after_play(scene)

    def _animate(self, scene: Scene, count: int) -> None:
        for frame in range(count) if self.on_frames else [count - 1]:
            scene.update_to_time(frame / self.camera.frame_rate)
            if self.on_frames:
                self.on_frames(scene, 1)
        for animation in scene.animations:
            animation.finish()
            animation.clean_up_from_scene(scene)
        scene.update_mobjects(0)


@contextmanager
def staged(lecture: Callable[..., Any], quality: Quality) -> Iterator[Any]:
    """A new scene whose renderer is a `Player`. Set its hooks, and then call `perform`."""
    size = {"pixel_width": quality.width, "pixel_height": quality.height}
    with tempconfig({**size, "frame_rate": quality.rate, "verbosity": "WARNING"}):
        yield lecture(renderer=Player())


def perform(scene: Scene) -> None:
    scene.setup()
    scene.construct()
    scene.tear_down()


def load_script(path: Path, animations: Path | None = None) -> ModuleType:
    """Import a file of animations/, which imports the vocabulary there by name."""
    if (folder := str(animations or path.parent)) not in sys.path:
        sys.path.append(folder)
    spec = importlib.util.spec_from_file_location(f"animations.{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def load_lecture(path: Path, animations: Path | None = None) -> Any:
    """The one scene that a script defines. One in a subfolder also needs `animations`."""
    module = load_script(path, animations)
    scenes = [
        each
        for each in vars(module).values()
        if isinstance(each, type) and issubclass(each, Scene) and each.__module__ == module.__name__
    ]
    if len(scenes) != 1 or not hasattr(scenes[0], "say"):
        raise GradkitError(f"{path} must define exactly one scene, which extends Lecture.")
    return scenes[0]
