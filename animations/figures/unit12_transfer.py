"""The data itself, which needs no Manim."""

from course_functions import solutions

tools, data = solutions("lab_tools"), solutions("course_data")


def tasks() -> None:
    images, labels = data.load_mnist("train", 100)
    axes = tools.panels(5, 2, size=1.2, subplot_kw={"xticks": [], "yticks": []})
    for digit, ax in enumerate(axes.flat):
        ax.imshow(images[labels == digit][0, 0], "Blues" if digit < 5 else "Oranges")
        ax.set_xlabel(f"label {digit % 5}")
        ax.spines[:].set_visible(False)
    axes[0, 0].set_ylabel("source task")
    axes[1, 0].set_ylabel("target task")
