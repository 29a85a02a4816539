"""Fills the model-written templates of written.txt, which supply what the public sets lack: plain sentences without
a fact, two names that are not related, and facts that are denied, planned or asked about, beside like sentences
that do state them.

A line is a template, and after a bar its facts, as "subject property object" separated by commas.
"""

import random
import re
from collections import defaultdict
from pathlib import Path

from corpus import ADJECTIVE

# What fills a template's places: Re-DocRED's entities of a kind, or those on one side of a property.
_PLACES = {
    "AB": "PER",
    "XY": "ORG",
    "LM": "LOC",
    "N": "nationality",
    "DE": "year",
    "T": "day",
    "C": ("o", "P17"),
    "G": ("o", "P102"),
    "RS": ("o", "P54"),
    "U": ("o", "P69"),
    "W": ("s", "P577"),
    "Z": ("o", "P166"),
}


def _names(lines):
    names = defaultdict(set)
    for line in lines:
        mentions = [(kind, (start, end)) for start, end, kind, _ in line["entities"]]
        mentions += [((side, triple["r"]), triple[side]) for triple in line["triples"] for side in "so"]
        for kind, (start, end) in mentions:
            name = line["text"][start:end]
            if kind == "TIME" and re.fullmatch(r"(\w+ \w+,? )?\d{4}", name):
                names["year" if name.isdigit() else "day"].add(name)
            elif kind in ("LOC", ("o", "P17"), ("o", "P27")) and name.endswith(ADJECTIVE):
                names["nationality"] |= {name} if kind == ("o", "P27") and " " not in name else set()
            elif re.fullmatch(r"[A-Z][\w ]+", name):
                names[kind].add(name)
    return {place: sorted(names[kind]) for places, kind in _PLACES.items() for place in places}


def written_sentences(lines, copies, pronouns=0, seed=0):
    """(text, facts) pairs, `copies` of each template, with the entities of Re-DocRED's `lines` in their places.

    In the first `pronouns` copies, a person who begins the sentence is "He" or "She".
    """
    rng, names = random.Random(seed), _names(lines)
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        template, _, facts = line.partition(" | ")
        for copy in range(copies if "{" in template else 1):
            text, spans = "", {}
            for plain, place in re.findall(r"([^{]*)(?:\{(\w)\}|$)", template):
                name = rng.choice(names[place]) if place else ""
                if place == "A" and copy < pronouns and re.match(r"\{A\} (?!and)(?!.*\b(s?he|his|her)\b)", template):
                    name = rng.choice(["He", "She"])
                text += plain + name
                spans[place] = len(text) - len(name), len(text)
            yield text, {(spans[s], r, spans[o]) for s, r, o in map(str.split, filter(None, facts.split(", ")))}
