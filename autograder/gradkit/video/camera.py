"""Manim's camera, with another way of drawing images.

Manim 0.22 composites a whole frame for each image, and fails to with Pillow 13.
"""

import cairo
import numpy as np
from manim import Camera
from manim.mobject.types.image_mobject import AbstractImageMobject
from PIL import Image

Warped = tuple[cairo.ImageSurface, int, int]  # pixels, and where their top left corner goes


class ImageCamera(Camera):
    def display_image_mobject(self, image: AbstractImageMobject, pixel_array: np.ndarray) -> None:
        self.paste(self.warp(image))

    def warp(self, image: AbstractImageMobject) -> Warped | None:
        """Resample as Manim does, but into the image's own box instead of a whole frame."""
        source = Image.fromarray(image.get_pixel_array())
        corners = self.points_to_subpixel_coords(image, image.points)
        origin = corners.astype(int).min(axis=0)
        width, height = (corners.astype(int).max(axis=0) - origin).tolist()
        targets = np.column_stack([corners[:3] - origin, np.ones(3)])
        if min(width, height) < 1 or abs(np.linalg.det(targets)) < 1:
            return None
        affine = np.linalg.solve(targets, [[0, 0], [source.width, 0], [0, source.height]])
        warped = source.transform(
            (width, height), Image.Transform.AFFINE, [*affine.T.flat], image.resampling_algorithm
        )
        data = memoryview(bytearray(warped.convert("RGBa").tobytes()))
        surface = cairo.ImageSurface.create_for_data(data, cairo.FORMAT_ARGB32, width, height)
        return surface, int(origin[0]), int(origin[1])

    def paste(self, warped: Warped | None) -> None:
        if warped:
            context = self.get_cairo_context(self.pixel_array)
            context.save()
            context.identity_matrix()
            context.set_source_surface(*warped)
            context.paint()
            context.restore()
