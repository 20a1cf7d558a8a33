"""Keeps a frame up to date by repainting only the parts that have changed."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import cairo
import numpy as np
from manim import Mobject, PMobject, VMobject
from manim.mobject.types.image_mobject import AbstractImageMobject

from gradkit.video.camera import ImageCamera

TILE = 24  # pixels; damage is tracked in whole tiles
MITRE_REACH = 5  # line widths that a sharp corner can stick out, at Cairo's mitre limit of 10


class Drawn(NamedTuple):
    """A shape as it was last painted."""

    geometry: bytes
    look: tuple[Any, ...]
    tiles: tuple[slice, slice]
    figure: Any  # a Cairo path, or an image's surface and corner


class Painter:
    """Paints into the camera's own pixels, with the camera's own strokes and fills."""

    def __init__(self, camera: ImageCamera) -> None:
        self.camera = camera
        self.context = camera.get_cairo_context(camera.pixel_array)
        self.to_pixels = self.context.get_matrix()
        self.drawn: dict[Mobject, Drawn] = {}
        self.background = None
        self.grid = (-(-camera.pixel_height // TILE), -(-camera.pixel_width // TILE))

    def paint(self, mobjects: Iterable[Mobject]) -> range:
        """Bring the frame up to date, and return the pixel rows that may have changed."""
        before = self.drawn
        self.drawn = {
            shape: self._describe(shape, before.get(shape)) for shape in _shapes(mobjects)
        }
        damage = self._damage(before)
        rows = np.flatnonzero(damage.any(axis=1))
        if not rows.size:
            return range(0)
        self._clip_and_clear(damage)
        for shape, drawn in self.drawn.items():
            if damage[drawn.tiles].any():
                self._draw(shape, drawn)
        self.context.reset_clip()
        return range(rows[0] * TILE, min((rows[-1] + 1) * TILE, self.camera.pixel_height))

    def _damage(self, before: dict[Mobject, Drawn]) -> np.ndarray:
        damage = np.full(self.grid, self.background is not self.camera.background)
        self.background = self.camera.background
        for one, other in ((before, self.drawn), (self.drawn, before)):
            for shape, drawn in one.items():
                if other.get(shape) is not drawn:
                    damage[drawn.tiles] = True
        # A shape that has risen above one that used to cover it has changed too.
        places = {shape: place for place, shape in enumerate(before)}
        highest = -1
        for shape, drawn in self.drawn.items():
            place = places.get(shape, highest)
            if place < highest:
                damage[drawn.tiles] = True
            highest = max(highest, place)
        return damage

    def _clip_and_clear(self, damage: np.ndarray) -> None:
        context = self.context
        context.identity_matrix()
        context.new_path()
        rows, ends = np.nonzero(np.diff(damage, axis=1, prepend=False, append=False))
        for row, left, right in zip(rows[::2], ends[::2], ends[1::2], strict=True):
            context.rectangle(left * TILE, row * TILE, (right - left) * TILE, TILE)
        context.clip()
        red, green, blue = self.camera.background[0, 0, :3] / 255
        context.set_source_rgb(blue, green, red)  # Manim keeps RGBA where Cairo expects BGRA
        context.paint()
        context.set_matrix(self.to_pixels)

    def _describe(self, shape: Mobject, before: Drawn | None) -> Drawn:
        # Single precision hides the rounding noise of interpolating between equal points.
        geometry = shape.points.astype(np.float32).tobytes()
        vector = isinstance(shape, VMobject)
        look = _look(shape) if vector else (shape.get_pixel_array().tobytes(),)
        unmoved = before is not None and before.geometry == geometry
        if before is not None and unmoved and before.look == look:
            return before
        if not vector:
            return Drawn(geometry, look, self._tiles(shape, 0), self.camera.warp(shape))
        path = before.figure if before is not None and unmoved else self._trace(shape)
        width = max(shape.stroke_width, shape.background_stroke_width)
        reach = width * self.camera.cairo_line_width_multiple
        return Drawn(geometry, look, self._tiles(shape, reach * MITRE_REACH), path)

    def _tiles(self, shape: Mobject, reach: float) -> tuple[slice, slice]:
        xs, ys = shape.points[:, 0], shape.points[:, 1]
        left, top = self.to_pixels.transform_point(xs.min() - reach, ys.max() + reach)
        right, bottom = self.to_pixels.transform_point(xs.max() + reach, ys.min() - reach)
        if not np.isfinite(left + top + right + bottom):
            return slice(0), slice(0)
        return _tile_span(top, bottom), _tile_span(left, right)

    def _trace(self, shape: VMobject) -> cairo.Path:
        """The path that Manim's camera would trace, built from plain floats, which is quicker."""
        context, points = self.context, shape.points
        context.new_path()
        if np.isfinite(points).all():
            curves = points[: len(points) // 4 * 4, :2].reshape(-1, 4, 2)[:, 1:]
            controls = curves.reshape(-1, 6).tolist()
            for start, end in shape.get_subpath_split_indices_from_points(points, n_dims=2):
                context.move_to(*points[start, :2].tolist())
                for curve in controls[start // 4 : end // 4]:
                    context.curve_to(*curve)
                if shape.consider_points_equals_2d(points[start], points[end - 1]):
                    context.close_path()
        return context.copy_path()

    def _draw(self, shape: Mobject, drawn: Drawn) -> None:
        context = self.context
        if isinstance(shape, VMobject):
            context.new_path()
            context.append_path(drawn.figure)
            self.camera.apply_stroke(context, shape, background=True)
            if shape.fill_rgbas[:, 3].any():
                self.camera.apply_fill(context, shape)
            self.camera.apply_stroke(context, shape)
        else:
            self.camera.paste(drawn.figure)


def _shapes(mobjects: Iterable[Mobject]) -> list[Mobject]:
    """What Manim would draw, in its order: by depth, and of duplicates the last."""
    found = [shape for mobject in mobjects for shape in mobject.get_family() if len(shape.points)]
    unique = list(dict.fromkeys(reversed(found)))[::-1]
    for shape in unique:
        if isinstance(shape, PMobject):
            raise TypeError("Lectures cannot draw point clouds. Use vector shapes or an image.")
    drawable = (shape for shape in unique if isinstance(shape, VMobject | AbstractImageMobject))
    return sorted(drawable, key=lambda shape: shape.z_index)


def _look(shape: VMobject) -> tuple[Any, ...]:
    colours = shape.fill_rgbas, shape.stroke_rgbas, shape.background_stroke_rgbas
    widths = shape.stroke_width, shape.background_stroke_width
    paint = np.concatenate([*colours, widths], axis=None, dtype=np.float32)
    return paint.tobytes(), shape.joint_type, shape.cap_style


def _tile_span(low: float, high: float) -> slice:
    return slice(max(int(low - 1) // TILE, 0), max(int(high + 1) // TILE + 1, 0))
