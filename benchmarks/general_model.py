"""Score a model from examples/general on the documents that were split off before its training.

python -m benchmarks.general_model MODEL DATA [dev|test]

The new sentences in `data/` are model-written and model-labelled, with invented names: the facts that each states,
with their inverses where the model has those relations.
"""

import sys
from collections import Counter
from pathlib import Path

from transformers import pipeline

import hf_rtf
from examples.general.corpus import KNOWLEDGENET, read, relation_names, split_of
from hf_rtf.scoring.triples import figures


def redocred(lines, found, ids):
    """A fact is two entities of a document, however often they are named. The gold has all 96 relations."""
    predicted, gold = set(), set()
    for line, triples in zip(lines, found, strict=True):
        entities = {(start, end): number for start, end, _, number in line["entities"]}
        facts = [(t["subject_span"], ids[t["relation"]], t["object_span"]) for t in triples]
        for side, of_side in ((predicted, facts), (gold, [(t["s"], t["r"], t["o"]) for t in line["triples"]])):
            for s, relation, o in of_side:
                side.add((line["doc"], relation, *(entities.get((a, b), line["text"][a:b]) for a, b in (s, o))))
    return figures(Counter(correct=len(predicted & gold), predicted=len(predicted), gold=len(gold)))


def overlap(a, b):
    return a[0] < b[1] and b[0] < a[1]


def knowledgenet(lines, found, ids, same):
    """On each sentence's checked properties. A prediction matches at most one gold fact, and each gold fact once."""
    names, tally = {id_: name for name, of_name in KNOWLEDGENET.items() for id_ in of_name}, Counter()
    for line, triples in zip(lines, found, strict=True):
        gold, predicted = {(t["r"], tuple(t["s"]), tuple(t["o"])) for t in line["triples"]}, set()
        for triple in triples:
            if (name := names.get(ids[triple["relation"]])) in line["annotated_for"]:
                spans = tuple(triple["subject_span"]), tuple(triple["object_span"])
                predicted.add((name, *(spans[::-1] if name == "CHILD_OF" else spans)))
        tally.update(predicted=len(predicted), gold=len(gold))
        for name, s, o in sorted(predicted):
            if match := next((g for g in sorted(gold) if g[0] == name and same(s, g[1]) and same(o, g[2])), None):
                gold.remove(match)
                tally["correct"] += 1
    return figures(tally)


def main(model, data, split="dev"):
    pipe = pipeline("triple-extraction", model=model, dtype="float32")
    ids = {name: id_ for id_, name in relation_names(Path(data)).items()}

    def run(source):
        lines = [line for line in read(Path(data), source) if split_of(line) == split]
        return lines, pipe([line["text"] for line in lines]), ids

    checked = run("knowledgenet")
    scores = {
        "Re-DocRED": redocred(*run("redocred")),
        "KnowledgeNet, overlapping spans": knowledgenet(*checked, overlap),
        "KnowledgeNet, exact spans": knowledgenet(*checked, tuple.__eq__),
    }
    rows = hf_rtf.read_dataset(Path(__file__).with_name("data") / f"new_sentences_{split}.jsonl")
    scores["New sentences"] = hf_rtf.triple_f1(pipe(rows), rows["triples"])
    for name, of_set in scores.items():
        print(f"{name}:", *(f"{key} {100 * of_set[key]:.1f}" for key in ("precision", "recall", "f1")))


if __name__ == "__main__":
    main(*sys.argv[1:])
