"""Train a small general English model from partly labelled public data, by way of a larger teacher.

python examples/general/train.py DATA runs/general

DATA holds the files that corpus.py reads. Run the same command again to go on after an interruption.
The model is in runs/general/model.
"""

import argparse
import json
import random
import shutil
from collections import Counter
from pathlib import Path

import torch
from corpus import Corpus, overlap, read, split_of
from transformers import AutoModel, set_seed
from written import written_sentences

import hf_rtf
from hf_rtf.training.evaluation import predict_all
from hf_rtf.training.run import run_training

DOUBTFUL, SURE = 0.2, 0.6  # a relation with a teacher's score between these is left out of that row's loss
FEWREL_FOR_TEACHER = 150  # rows of each relation
TEMPLATE_COPIES = 12
CHECKED_COPIES = 2  # the student meets the rows that people checked in full, and the written ones, this often


def completed(row, found, relations):
    """The row, with a teacher's triples for the relations that it was not complete for."""
    if row["complete_for"] is None:
        return row
    new = [
        t for t in found if t["relation"] not in row["complete_for"] and not any(_same(t, g) for g in row["triples"])
    ]
    doubtful = {t["relation"] for t in new if t["score"] < SURE}
    sure = [{key: value for key, value in t.items() if key != "score"} for t in new if t["score"] >= SURE]
    return row | {"triples": row["triples"] + sure, "complete_for": [r for r in relations if r not in doubtful]}


def _same(a, b):
    """The same fact, whatever its boundaries."""
    return a["relation"] == b["relation"] and all(overlap(a[side], b[side]) for side in ("subject_span", "object_span"))


def fit(encoder, relations, rows, dev, folder, **arguments):
    set_seed(42)
    settings = {"unit": "word", "window_sentences": 1, "dropout": 0}
    model = hf_rtf.RTFForTripleExtraction.from_encoder(encoder, relations=relations, **settings)
    print(folder.name, run_training(model, {"train": rows, "validation": dev}, folder, **arguments))
    return AutoModel.from_pretrained(folder)


def teacher_triples(teacher, texts, cache):
    """Kept in `cache`, as they take about as long as an epoch of the student."""
    known = json.loads(cache.read_bytes()) if cache.exists() else {}
    if missing := sorted(set(texts) - set(known)):
        known |= zip(missing, predict_all(teacher, missing, threshold=DOUBTFUL), strict=True)
        cache.with_suffix(".new").write_text(json.dumps(known))
        cache.with_suffix(".new").replace(cache)
    return [known[text] for text in texts]


def main(options):
    corpus, rng = Corpus(options.data), random.Random(42)
    relations, train = list(corpus.names.values()), corpus.train
    dev = corpus.dev["redocred"] + corpus.dev["knowledgenet"]
    lines = [line for line in read(options.data, "redocred") if split_of(line) == "train"]
    checked = train["redocred"] + train["knowledgenet"]
    checked += [corpus.row(*sentence) for sentence in written_sentences(lines, TEMPLATE_COPIES)]

    others = [row for source in ("fewrel", "core", "text2kgbench", "trex") for row in train[source]]
    rng.shuffle(others)
    one_pair, count = [], Counter()
    for row in (row for row in others if row["triples"]):
        count[key := frozenset(t["relation"] for t in row["triples"])] += 1
        if count[key] <= FEWREL_FOR_TEACHER:
            one_pair.append(row)
    folder, arguments = options.output / "teacher", {"num_train_epochs": options.teacher_epochs, "learning_rate": 7e-5}
    teacher = fit(options.teacher, relations, checked + one_pair, dev, folder, **arguments)

    rows = checked * CHECKED_COPIES + others[: options.most_sentences]
    found = teacher_triples(teacher, [row["text"] for row in rows], folder / "triples.json")
    rows = [completed(row, triples, relations) for row, triples in zip(rows, found, strict=True)]
    student = fit(options.student, relations, rows, dev, options.output / "student", num_train_epochs=options.epochs)

    # Half the bytes on disk. The config still says fp32, which is what it loads as.
    student.config.property_ids = {name: property_ for property_, name in corpus.names.items()}
    shutil.rmtree(options.output / "model", ignore_errors=True)
    student.save_pretrained(
        options.output / "model", state_dict={name: w.to(torch.float16) for name, w in student.state_dict().items()}
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--teacher", default="FacebookAI/roberta-base")
    parser.add_argument("--student", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--teacher-epochs", type=float, default=3)
    parser.add_argument("--epochs", type=float, default=4)
    parser.add_argument("--most-sentences", type=int, help="of the one-pair and unlabelled sets (default: all)")
    main(parser.parse_args())
