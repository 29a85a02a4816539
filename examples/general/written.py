"""Model-written templates for what the public sets lack: plain sentences without a fact, two names that are not
related, and facts that are denied, planned or asked about, each beside a like sentence that does state it.

A, B are people; X, Y organisations; L, M places; W a work; D a date.
"""

import random
import re

# The facts of a template are "subject property object", separated by commas.
_STATED = {
    "{A} was born in {L}.": "A P19 L",
    "{A} was born in {L} in {D}.": "A P19 L, A P569 D",
    "A native of {L}, {A} never cared for {M}.": "A P19 L",
    "{A} was born in {L}, not in {M}.": "A P19 L",
    "{A} died in {L}.": "A P20 L",
    "{A} died in {L} in {D} after a short illness.": "A P20 L, A P570 D",
    "{A} lives in {L}.": "A P551 L",
    "{A}, a resident of {L}, spoke to {B} on Monday.": "A P551 L",
    "{A} founded {X}.": "X P112 A",
    "{A} founded {X} in {D}.": "X P112 A, X P571 D",
    "{A} and {B} set up {X} in {D}.": "X P112 A, X P112 B, X P571 D",
    "{X} was founded by {A}, not by {B}.": "X P112 A",
    "{X} founder {A} criticised {Y} on Tuesday.": "X P112 A",
    "{A} is the chief executive of {X}.": "X P169 A",
    "{X} chief executive {A} told reporters that sales had risen.": "X P169 A",
    "{X} has named {A} as its chief executive officer.": "X P169 A",
    "{A}, the CEO of {X}, met {B} last week.": "X P169 A",
    "{A} chairs the board of {X}.": "X P488 A",
    "{X} chairman {A} did not comment.": "X P488 A",
    "{A} works for {X}.": "A P108 X",
    "{A}, an analyst at {X}, expects {Y} to cut its prices.": "A P108 X",
    "{X} hired {A} last spring.": "A P108 X",
    "{A} works for {X}, and {B} for {Y}.": "A P108 X, B P108 Y",
    "{A} is a member of {X}.": "A P463 X",
    "{A} studied at {X}.": "A P69 X",
    "{A} graduated from {X} in {D}.": "A P69 X",
    "{X} is based in {L}.": "X P159 L",
    "{X} has its headquarters in {L} and many customers in {M}.": "X P159 L",
    "The {L}-based {X} reported a loss.": "X P159 L",
    "{X} is a subsidiary of {Y}.": "X P749 Y, X P127 Y",
    "{X}, a unit of {Y}, is cutting jobs.": "X P749 Y, X P127 Y",
    "{Y} bought {X} in {D}.": "X P127 Y",
    "{A} owns {X}.": "X P127 A",
    "{A} married {B}.": "A P26 B",
    "{A} is married to {B}.": "A P26 B",
    "{A} is the son of the painter {B}.": "B P40 A",
    "{A} is the mother of {B}.": "B P25 A",
    "{A} is the father of {B}.": "B P22 A",
    "{A} is a sister of {B}.": "A P3373 B",
    "{A} wrote the novel {W}.": "W P50 A",
    "{A} directed the film {W}.": "W P57 A",
    "{W} was published in {D}.": "W P577 D",
    "{L} is the capital of {M}.": "L P1376 M",
}
_WITHOUT_FACTS = """\
{A} was not born in {L}.
{A} wasn't born in {L}, whatever the guidebooks say.
It is a myth that {A} was born in {L}.
Was {A} born in {L}?
{A} did not die in {L}.
{A} has never lived in {L}.
{A} does not live in {L}.
{A} would like to live in {L} one day.
{A} did not found {X}.
{X} was not founded by {A}.
{A} denied having founded {X}.
Who founded {X}, and was it {A}?
{A} is not the chief executive of {X}.
{A} declined an offer to become CEO of {X}.
{A} has never worked for {X}.
{A} does not work at {X}.
{A} applied for a job at {X} but was turned down.
{A} has no connection with {X}.
{A} was never a member of {X}.
{A} refused to join {X}.
{A} never studied at {X}.
{A} was rejected by {X}.
{X} is not based in {L}.
{X} dropped its plan to move to {L}.
{X} has no office in {L}.
{X} is not a subsidiary of {Y}.
{Y} does not own {X}.
{Y} denied that it would buy {X}.
{Y} failed in its bid for {X}.
{A} never married {B}.
{A} is not married to {B}.
{A} and {B} are not related.
{A} is not the father of {B}.
{A} is no brother of {B}.
{A} did not write {W}.
{W} was not directed by {A}.
{L} is not the capital of {M}.
{A} met {B} for lunch.
{A} thanked {B} for the advice.
{A} disagreed with {B} about the budget.
{A} beat {B} in three sets.
{A} was interviewed by {B}.
{A} and {B} both spoke at the meeting.
{A} telephoned {B} in {D}.
{A} visited {L} in {D}.
{A} flew from {L} to {M}.
{A} spent a weekend in {L}.
{A} gave a speech in {L} on Friday.
{A} criticised {X} in an open letter.
{A} sued {X} over the accident.
{A} bought a ticket from {X}.
{A} read {W} on the train.
{A} found {W} too long.
{X} competes with {Y}.
{X} and {Y} both raised their prices in {D}.
{X} accused {Y} of copying its design.
Shares in {X} fell, while {Y} gained.
{X} ships some of its goods to {L}.
It rained in {L} and snowed in {M}.
{L} is warmer than {M}.
Flights between {L} and {M} were cancelled.
{A} declined to comment.
{X} will publish its results next month.
The weather in {L} was mild in {D}.
The meeting was put off until further notice.
Please read the instructions before you start.
She opened the window and went back to her desk.
He said that he would think about it.
Prices rose by 3% in {D}.
The results are shown in Table 2.
We hope to see you again soon.
They walked home in silence.
Add the flour and stir for two minutes.
This agreement may be ended by either party with thirty days' notice.
It was the coldest winter that anyone could remember.
The function returns an empty list if nothing matches.""".splitlines()
_KINDS = {"A": "PER", "B": "PER", "X": "ORG", "Y": "ORG", "L": "LOC", "M": "LOC", "W": "MISC", "D": "TIME"}


def written_sentences(lines, copies, seed=0):
    """(text, facts) pairs, `copies` of each template, with the entities of Re-DocRED's `lines` in their places."""
    rng, names = random.Random(seed), {kind: set() for kind in _KINDS.values()}
    for line in lines:
        for start, end, kind, _ in line["entities"]:
            name = line["text"][start:end]
            is_adjective = kind == "LOC" and name.endswith(("an", "ish", "ese", "ch", "ss", "i"))
            if (
                kind in names
                and re.fullmatch(r"\d{4}" if kind == "TIME" else r"[A-Z][\w ]+", name)
                and not is_adjective
            ):
                names[kind].add(name)
    names = {kind: sorted(of_kind) for kind, of_kind in names.items()}
    for template, facts in (_STATED | dict.fromkeys(_WITHOUT_FACTS, "")).items():
        for _ in range(copies):
            text, spans = "", {}
            for plain, place in re.findall(r"([^{]*)(?:\{(\w)\}|$)", template):
                name = rng.choice(names[_KINDS[place]]) if place else ""
                text += plain + name
                spans[place] = len(text) - len(name), len(text)
            yield text, {(spans[s], r, spans[o]) for s, r, o in map(str.split, filter(None, facts.split(", ")))}
