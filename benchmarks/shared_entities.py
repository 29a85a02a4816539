"""Write generated sentences whose records share entities: 300 to train on, and 300 with unseen names to test on.

python benchmarks/shared_entities.py train.jsonl test.jsonl
"""

import json
import random
import sys

POSTS = ["CFO", "CTO", "chair", "treasurer", "head of sales", "chief engineer", "auditor", "general counsel"]
MONTHS = ["January", "March", "May", "June", "August", "October", "December"]
REASONS = ["ill health", "personal reasons", "a move abroad", "family matters", "a dispute"]
# A, B and C are people, P and Q posts, D and E dates, R a reason. A record is its type and its arguments' letters.
TEMPLATES = [
    ("{A} became {P} on {D}.", ["appointment APD"]),
    ("{A} became {P} and {B} became {Q} on {D}.", ["appointment APD", "appointment BQD"]),
    ("{A} became {P} on {D} and {B} became {Q} on {E}.", ["appointment APD", "appointment BQE"]),
    ("{A} became {P} on {D} and {Q} on {E}.", ["appointment APD", "appointment AQE"]),
    ("On {D}, {A} and {B} were named {P} and {Q}, respectively.", ["appointment APD", "appointment BQD"]),
    ("{A} resigned as {P} and {Q}.", ["resignation APQ"]),
    ("{A}, {B} and {C} resigned because of {R}.", ["resignation AR", "resignation BR", "resignation CR"]),
    ("Because of {R}, {A} resigned as {P} and {B} as {Q}.", ["resignation APR", "resignation BQR"]),
    ("{A} succeeded {B}, who resigned as {P} on {D}.", ["appointment AP", "resignation BPD"]),
    ("{A} had lunch with {B} on {D}.", []),
]
ROLES = dict(zip("ABCPQDER", ["person"] * 3 + ["post"] * 2 + ["date"] * 2 + ["reason"], strict=True))


def invented_names(count, seed=0):
    rng, names = random.Random(seed), {}
    while len(names) < count:
        word = "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(rng.randint(2, 3)))
        names[word.capitalize()] = None
    return list(names)


def sentences(count, names, seed=0):
    rng = random.Random(seed)
    for _ in range(count):
        people = [" ".join(rng.sample(names, rng.randint(1, 2))) for _ in "ABC"]
        dates = [f"{day} {rng.choice(MONTHS)}" for day in rng.sample(range(1, 29), 2)]
        values = dict(zip(ROLES, [*people, *rng.sample(POSTS, 2), *dates, rng.choice(REASONS)], strict=True))
        template, records = rng.choice(TEMPLATES)
        arguments = {}
        for letter, value in values.items():
            start = len(template.partition(f"{{{letter}}}")[0].format(**values))
            arguments[letter] = {"role": ROLES[letter], "text": value, "span": [start, start + len(value)]}
        records = [{"type": name, "arguments": [arguments[a] for a in of]} for name, of in map(str.split, records)]
        yield {"text": template.format(**values), "records": records}


if __name__ == "__main__":
    names = invented_names(120)
    for seed, path in enumerate(sys.argv[1:3]):
        with open(path, "w", encoding="utf-8") as file:
            file.writelines(json.dumps(row) + "\n" for row in sentences(300, names[seed::2], seed))
