"""Unit 0 has no lecture, so its worked examples are drawn here, as tables of numbers."""

import numpy as np
from matplotlib.patches import Rectangle

from course_functions import solutions

tools, arrays = solutions("lab_tools"), solutions("unit00_arrays")
SALES = np.array([[1.0, 2, 6], [3, 4, 8]])
RATES = np.array([2, 1, 0.5])
BLUE, ORANGE, GREEN, GREY = "#BFE2F7", "#F7D999", "#A6DDCE", "#F1F2F4"


class Sheet:
    """One unit is one cell, and y runs downwards."""

    def __init__(self, width: float, height: float) -> None:
        self.axes = tools.panels()
        self.axes.figure.set_size_inches(0.62 * width, 0.62 * height)
        self.axes.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5), aspect="equal")
        self.axes.axis("off")

    def write(self, x: float, y: float, text: str, size: int = 13, colour: str = "#1B1F27") -> None:
        self.axes.text(x, y, text, size=size, color=colour, ha="center", va="center")

    def table(self, x: float, y: float, values: np.ndarray, colours: object, note: str) -> None:
        """Centred on the height y. `note` goes below it, with {} for the shape."""
        rows = np.atleast_2d(values)
        top = y - len(rows) / 2
        for (i, j), colour in np.ndenumerate(np.broadcast_to(np.array(colours), rows.shape)):
            self.axes.add_patch(Rectangle((x + j, top + i), 1, 1, fc=colour, ec="white", lw=3))
            ink = "#6B7280" if colour == GREY else "#1B1F27"
            self.write(x + j + 0.5, top + i + 0.5, f"{rows[i, j].round(2):g}", 14, ink)
        self.write(x + rows.shape[1] / 2, top + len(rows) + 0.35, note.format(values.shape), 12)


def shapes() -> None:
    sheet, firm = Sheet(13, 4.5), SALES[0]
    sheet.table(0, 1.5, firm, BLUE, "a vector: {}")
    sheet.table(4.7, 1.5, firm[np.newaxis], ORANGE, "one row: {}")
    sheet.table(9.6, 1.5, arrays.as_column(firm), GREEN, "one column: {}")


def axes() -> None:
    sheet, by_column, by_row = Sheet(13, 5.8), [BLUE, ORANGE, GREEN], [[BLUE], [ORANGE]]
    sheet.table(0, 1, SALES, by_column, "")
    sheet.write(1.5, 2.6, "↓  axis 0")
    sheet.table(0, 3.7, SALES.sum(axis=0), by_column, "one sum per column: {}")
    sheet.table(5, 1, SALES, by_row, "")
    sheet.write(8.9, 1, "axis 1\n→")
    sheet.table(9.8, 1, SALES.sum(axis=1), [BLUE, ORANGE], "one sum per row: {}")


def broadcasting() -> None:
    sheet, totals = Sheet(13, 3.6), SALES.sum(axis=1, keepdims=True)
    sheet.table(0, 1, SALES, BLUE, "sales: {}")
    sheet.write(3.7, 1, "÷", 22)
    stretched = np.broadcast_to(totals, SALES.shape)
    sheet.table(4.4, 1, stretched, [ORANGE, GREY, GREY], f"totals: {totals.shape}, repeated")
    sheet.write(8.1, 1, "=", 22)
    sheet.table(8.8, 1, SALES / totals, GREEN, "shares: {}")


def products() -> None:
    sheet = Sheet(13, 8.4)
    results = {
        "Entry by entry": arrays.scale_columns(SALES, RATES),
        "The matrix product": arrays.weighted_sums(SALES, RATES),
    }
    for y, (title, result) in zip((1.6, 6), results.items(), strict=True):
        sheet.write(5.9, y - 1.4, title, 15)
        sheet.table(0, y, SALES, BLUE, "sales: {}")
        sheet.write(3.7, y, "×", 22)
        sheet.table(4.4, y, RATES, ORANGE, "rates: {}")
        sheet.write(8.1, y, "=", 22)
        sheet.table(8.8, y, result, GREEN, "converted: {}" if result.ndim > 1 else "added up: {}")


def labels() -> None:
    sheet, chosen = Sheet(13, 4.5), np.array([2, 0, 1])
    scores = np.array([[0.1, 0.2, 0.7], [0.5, 0.3, 0.2], [0.6, 0.3, 0.1]])
    sheet.table(0, 1.5, scores, np.where(np.eye(3)[chosen], ORANGE, GREY), "scores: {}")
    sheet.table(4.2, 1.5, chosen, BLUE, "labels: {}")
    sheet.write(8, 1.5, "→", 22)
    sheet.table(8.8, 1.5, arrays.pick_by_label(scores, chosen), ORANGE, "picked: {}")
