"""The public general-domain sets as rows of one list of relations, each row with what it vouches for.

A file's lines are {"text", "triples": [{"s": [start, end], "r": property, "o": [start, end]}]}.
"""

import json
import re
import zlib
from collections import Counter, defaultdict
from itertools import product

PROPERTIES = """
P6 P17 P19 P20 P22 P25 P26 P27 P30 P35 P36 P37 P40 P50 P54 P57 P58 P69 P86 P102 P108 P112 P118 P123 P127 P131 P137
P140 P150 P155 P156 P159 P161 P162 P166 P169 P170 P175 P176 P178 P179 P206 P241 P264 P272 P276 P355 P361 P400 P403
P449 P463 P488 P495 P527 P551 P569 P570 P571 P576 P577 P607 P674 P706 P710 P740 P749 P800 P937 P1001 P1344 P1376 P1441
P3373
"""
KNOWLEDGENET = {
    "CEO": ["P169"],
    "CHILD_OF": ["P40"],  # with its sides reversed
    "DATE_FOUNDED": ["P571"],
    "DATE_OF_BIRTH": ["P569"],
    "DATE_OF_DEATH": ["P570"],
    "EDUCATED_AT": ["P69"],
    "EMPLOYEE_OR_MEMBER_OF": ["P108", "P463"],
    "FOUNDED_BY": ["P112"],
    "HEADQUARTERS": ["P159"],
    "NATIONALITY": ["P27"],
    "PLACE_OF_BIRTH": ["P19"],
    "PLACE_OF_RESIDENCE": ["P551"],
    "POLITICAL_AFFILIATION": ["P102"],
    "SPOUSE": ["P26"],
    "SUBSIDIARY_OF": ["P749"],
}
KINDS = ["PER", "ORG", "LOC", "TIME", "MISC"]  # of Re-DocRED's entities
_CORE = {"subsidiary_of": "P749", "acquired_by": "P127"}
# Distant labels are often not stated by their sentence. For rare relations, keep those whose sentence has a cue.
_CUES = {
    "P20": "died",
    "P36": "capital",
    "P37": "official language",
    "P50": "(novel|book|written|story) by|wrote",
    "P54": "played|plays|signed|joined",
    "P57": "directed",
    "P58": "written|screenplay",
    "P161": "starr|stars",
    "P162": "produced by",
    "P166": "won|awarded",
    "P170": "created",
    "P178": "developed",
    "P272": "produced by",
    "P400": "released",
    "P403": "tributary|flows into",
    "P577": r"is an? \d{4}|released|published",
    "P740": "formed in|founded in",
    "P1376": "capital",
}
_PRONOUN = re.compile(r"\b(s?he|him|his|her|they|them|their|its?|i|me|my|we|us|our|who|whom|whose|which|where)\b", re.I)
_PERSON = re.compile(r"\b(s?he|his|her)\b", re.I)
_CEO = re.compile(r"CEO|chief exec|managing director", re.I)  # Re-DocRED lacks this relation
_MEMBER = re.compile(r"\b(members?|band|fellow|elected)\b", re.I)
ADJECTIVE = ("an", "ish", "ese", "ch", "ss", "i", "ek")  # how a nationality ends
_COUNTRY = ("stan", "Japan", "Iran", "Taiwan", "Sudan", "Jordan", "Oman", "Haiti", "Mali", "Fiji")  # and these too
_DEATH_ALONE = re.compile(r"(?!.*(\bborn|birth|native|\()).*\bdied\b", re.I)
_IMPLIED = 0.9  # a relation implies another on the same pair if Re-DocRED has them together this often
_SELDOM = 0.03  # a relation is taken as absent from a partly labelled sentence if it is this rare in like ones


def read(folder, name):
    return [json.loads(line) for line in (folder / f"{name}.jsonl").read_bytes().splitlines()]


def relation_names(folder):
    """Each property's English label, by its id."""
    names = json.loads((folder / "wikidata_names.json").read_bytes())
    return {property_: names[property_] for property_ in PROPERTIES.split()}


def split_of(line):
    """A tenth of the documents is dev and a tenth is test, by a hash of their names."""
    return {0: "dev", 1: "test"}.get(zlib.crc32(line["doc"].encode()) % 10, "train")


def words(text):
    """What two copies of a sentence share, however their punctuation is spaced."""
    return " ".join(re.findall(r"\w+", text.lower()))


class Corpus:
    """`train` holds rows by source, and `lines` Re-DocRED's own lines of that split."""

    def __init__(self, folder):
        self.names = relation_names(folder)
        checked = {source: read(folder, source) for source in ("redocred", "knowledgenet")}
        self.lines = [line for line in checked["redocred"] if split_of(line) == "train"]
        self._count(list(map(_facts, self.lines)))
        countries = {line["text"][slice(*o)] for line in self.lines for _, r, o in _facts(line) if r in ("P17", "P27")}
        self.nationalities = {name for name in countries if name.endswith(ADJECTIVE) and not name.endswith(_COUNTRY)}
        held_out = {words(line["text"]) for lines in checked.values() for line in lines if split_of(line) != "train"}
        self.train = defaultdict(list)
        for source, convert in {"redocred": self._redocred, "knowledgenet": self._knowledgenet}.items():
            self.train[source] = [convert(line) for line in checked[source] if words(line["text"]) not in held_out]
        taken = {words(line["text"]) for lines in checked.values() for line in lines}
        for source in ("fewrel", "core", "text2kgbench", "trex"):
            texts, is_distant = defaultdict(set), source in ("text2kgbench", "trex")
            for line in read(folder, source):
                texts[line["text"]] |= _cued(line) if is_distant else _facts(line)
            for text, facts in texts.items():
                if (key := words(text)) not in taken:
                    taken.add(key)
                    self.train[source].append(self._one_pair(text, facts, is_distant))

    def _count(self, sentences):
        """From fully labelled sentences: which relations imply which, and which seldom stand together."""
        facts, on_pair, having, together = Counter(), Counter(), Counter(), Counter()
        for of_sentence in sentences:
            relations = {relation for _, relation, _ in of_sentence}
            having.update(relations)
            together.update(product(relations, repeat=2))
            facts.update(relation for _, relation, _ in of_sentence)
            for (s, r, o), (a, q, b) in product(of_sentence, repeat=2):
                if {s, o} == {a, b} and (s, r) != (a, q):
                    on_pair[r, q, s != a] += 1
        self.implied = defaultdict(list, P169=[("P108", True)])
        for (r, q, reverses), count in on_pair.items():
            if count >= max(_IMPLIED * facts[r], 10):
                self.implied[r].append((q, reverses))
        rare = {q for q in self.names if having[q] < _SELDOM * len(sentences)}
        # A relation that Re-DocRED lacks, or nearly, says nothing of the others.
        self.absent = {r: {q for q in rare if q in having and together[r, q] < _SELDOM * having[r]} for r in self.names}

    def row(self, text, facts, complete_for):
        """A native row of (subject span, property, object span) facts, and of those that they imply."""
        facts = facts | {(o, q, s) if reverses else (s, q, o) for s, r, o in facts for q, reverses in self.implied[r]}
        return self._raw_row(text, facts, complete_for)

    def sensible(self, row):
        """Without Re-DocRED's "located in American", and without a birthplace where someone only "died"."""

        def is_nonsense(triple):
            relation, names = triple["relation"], self.names
            container = {names["P131"]: triple["object"], names["P150"]: triple["subject"]}.get(relation)
            return container in self.nationalities or (relation == names["P19"] and _DEATH_ALONE.match(row["text"]))

        return row | {"triples": [triple for triple in row["triples"] if not is_nonsense(triple)]}

    def _raw_row(self, text, facts, complete_for):
        triples = [
            {"subject": text[slice(*s)], "relation": self.names[r], "object": text[slice(*o)]}
            | {"subject_span": list(s), "object_span": list(o)}
            for s, r, o in sorted(facts)
            if r in self.names
        ]
        return {"text": text, "triples": triples, "complete_for": sorted(self.names[r] for r in complete_for)}

    def _vouched(self, checked, facts):
        """The relations that were checked, and those that seldom go with any that the sentence has."""
        stated = [self.absent[r] for _, r, _ in facts if r in self.names]
        return set(checked) | (set.intersection(*stated) if stated else set())

    def _redocred(self, line):
        # Its entities are names alone, so it is silent on what KnowledgeNet says of a "he" or a "she".
        of_pronouns = set().union(*KNOWLEDGENET.values()) if _PERSON.search(line["text"]) else set()
        triples = [t for t in line["triples"] if t["evidence"] is not False]
        complete = self.names.keys() - of_pronouns - ({"P169"} if _CEO.search(line["text"]) else set())
        entities = [entity[:3] for entity in line["entities"] if entity[2] in KINDS]
        return self._raw_row(line["text"], _facts({"triples": triples}), complete) | {"entities": entities}

    def _knowledgenet(self, line):
        text, facts = line["text"], set()
        for s, name, o in _facts(line):
            relation = KNOWLEDGENET[name][-1 if _MEMBER.search(text) else 0]
            facts.add((o, relation, s) if name == "CHILD_OF" else (s, relation, o))
        facts, checked = _without_echoes(text, facts), [r for name in line["annotated_for"] for r in KNOWLEDGENET[name]]
        return self.row(text, facts, self._vouched(checked, facts))

    def _one_pair(self, text, facts, is_distant):
        facts = {(s, _CORE.get(r, r), o) for s, r, o in facts if _CORE.get(r, r) in self.names}
        # Where one fact of a common relation is labelled, such as a town's country, the next seldom is.
        checked = (
            set() if is_distant else {r for _, r, _ in facts} - {"P17", "P131", "P150", "P27", "P361", "P527", "P800"}
        )
        return self.row(text, facts, self._vouched(checked if _CEO.search(text) else checked | {"P169"}, facts))


def _facts(line):
    return {(tuple(t["s"]), t["r"], tuple(t["o"])) for t in line["triples"]}


def _cued(line):
    return {(s, r, o) for s, r, o in _facts(line) if r in _CUES and re.search(rf"\b({_CUES[r]})", line["text"])}


def _without_echoes(text, facts):
    """KnowledgeNet repeats a fact for each "who" and "his". Keep a pronoun's only where no name has that fact."""

    def is_name(span):
        return not _PRONOUN.fullmatch(text[slice(*span)])

    named = {(s, r, o) for s, r, o in facts if is_name(s) and is_name(o)}
    return named | {(s, r, o) for s, r, o in facts if not any(r == q and (s == a or o == b) for a, q, b in named)}
