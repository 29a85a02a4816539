"""Draws PDFs for the tests. Coordinates are points from the top left, as in the results."""

from itertools import accumulate, pairwise

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
WIDTH, HEIGHT = 595, 842
GREY = (0.82, 0.82, 0.82)
FRUIT = [["Fruit", "Crates", "Price"], ["Apple", "12", "3.50"], ["Pear", "7", "4.25"], ["Wild plum", "1,030", "0.80"]]


class Pdf:
    def __init__(self, path, **options):
        self.path, self.canvas = path, Canvas(str(path), **{"pagesize": (WIDTH, HEIGHT)} | options)

    def text(self, x, y, text):
        """`y` is the baseline."""
        self.canvas.setFont("Helvetica" if text.isascii() else "STSong-Light", 9)
        self.canvas.drawString(x, HEIGHT - y, text)
        return self

    def line(self, x0, y0, x1, y1):
        self.canvas.line(x0, HEIGHT - y0, x1, HEIGHT - y1)

    def fill(self, x0, y0, x1, y1, colour=(0, 0, 0)):
        self.canvas.setFillColorRGB(*colour)
        self.canvas.rect(x0, HEIGHT - y1, x1 - x0, y1 - y0, stroke=0, fill=1)
        self.canvas.setFillColorRGB(0, 0, 0)

    def table(self, rows, top=100, left=60, widths=None, across=slice(None), down=slice(None), rule=None):
        """`across` and `down` choose the rulings, and `rule` draws one. A cell may have several lines."""
        xs = list(accumulate(widths or [110] * len(rows[0]), initial=left))
        ys = list(accumulate((6 + 12 * max(cell.count("\n") + 1 for cell in row) for row in rows), initial=top))
        for row, y in zip(rows, ys, strict=False):
            for cell, x in zip(row, xs, strict=False):
                for i, line in enumerate(cell.split("\n")):
                    self.text(x + 4, y + 12 + 12 * i, line)
        chosen = [
            [edges[i] for i in pick] if isinstance(pick, list) else edges[pick]
            for edges, pick in ((ys, across), (xs, down))
        ]
        strokes = [(a, y, b, y) for y in chosen[0] for a, b in pairwise(xs)]
        for stroke in strokes + [(x, a, x, b) for x in chosen[1] for a, b in pairwise(ys)]:
            (rule or self.line)(*stroke)
        return self

    def page(self, header="Orchard report", footer="- {} -"):
        """Finish the page with its running header and footer."""
        if header:
            self.text(400, 45, header.format(self.canvas.getPageNumber()))
        self.text(280, 810, footer.format(self.canvas.getPageNumber()))
        self.canvas.showPage()
        return self

    def save(self):
        self.canvas.save()
        return self.path


def stock(start, stop):
    return [[f"Tree {i}", str(3 * i), f"{i}.50"] for i in range(start, stop)]
