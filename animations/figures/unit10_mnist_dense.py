"""The data itself, which needs no Manim."""

from course_functions import solutions

tools, data = solutions("lab_tools"), solutions("course_data")


def digits() -> None:
    images, labels = data.load_mnist("train", 400)
    axes = tools.panels(10, 4, size=0.62)
    for digit, column in enumerate(axes.T):
        for ax, image in zip(column, images[labels == digit], strict=False):
            ax.imshow(image[0], "Greys")
            ax.axis("off")
