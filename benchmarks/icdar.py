"""Cell-adjacency F1 on the ICDAR 2013 table competition's documents."""

from collections import Counter
from itertools import pairwise
from xml.etree import ElementTree


def gold_tables(path):
    """Each table region of a -str.xml file as rows of text, a spanning cell's at its top left."""
    for region in ElementTree.parse(path).iter("region"):
        cells = {(int(c.get("start-row")), int(c.get("start-col"))): c.findtext("content") for c in region.iter("cell")}
        rows, columns = (sorted(set(indices)) for indices in zip(*cells, strict=True))
        yield [[cells.get((row, column)) for column in columns] for row in rows]


def adjacencies(tables):
    """Each pair of neighbouring non-empty cells in a row or a column, without white space."""
    found = Counter()
    for rows in tables:
        rows = [["".join((cell or "").split()) for cell in row] for row in rows]
        for direction, lines in (("across", rows), ("down", zip(*rows, strict=True))):
            found.update((direction, *pair) for line in lines for pair in pairwise(filter(None, line)))
    return found


def f1(tables, gold):
    predicted, wanted = adjacencies(tables), adjacencies(gold)
    return 2 * (predicted & wanted).total() / (predicted.total() + wanted.total())
