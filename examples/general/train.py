"""Train a small general English model from partly labelled public data, by way of a larger teacher.

python examples/general/train.py DATA runs/general

DATA holds the files that corpus.py reads. Run the same command again to go on after an interruption.
The model is in runs/general/model; with its card, that is hf_rtf/english.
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

THRESHOLD = 0.6  # of the finished model, chosen on dev
DOUBTFUL, SURE = 0.2, 0.4  # a relation with a teacher's score between these is left out of that row's loss
ONE_PAIR_FOR_TEACHER = 100  # rows of each relation
TEACHER_TEMPLATE_COPIES, STUDENT_TEMPLATE_COPIES, PRONOUN_COPIES = 6, 24, 4
CHECKED_COPIES = 2  # the student meets the rows that people checked in full this often


def completed(row, found, relations):
    """The row, with a teacher's triples for the relations that it was not complete for."""
    new = []
    for t in sorted(found, key=lambda t: -t["score"]):
        is_sound = t["relation"] not in row["complete_for"] and not overlap(t["subject_span"], t["object_span"])
        if is_sound and not any(_same(t, other) for other in row["triples"] + new):
            new.append(t)
    doubtful = {t["relation"] for t in new if t["score"] < SURE}
    sure = [{key: value for key, value in t.items() if key != "score"} for t in new if t["score"] >= SURE]
    return row | {"triples": row["triples"] + sure, "complete_for": [r for r in relations if r not in doubtful]}


def _same(a, b):
    """The same fact, whatever its boundaries."""
    return a["relation"] == b["relation"] and all(overlap(a[side], b[side]) for side in ("subject_span", "object_span"))


def fit(encoder, relations, rows, dev, folder, **arguments):
    set_seed(42)
    settings = {"unit": "word", "window_sentences": 1, "dropout": 0, "tune_threshold": False}
    model = hf_rtf.RTFForTripleExtraction.from_encoder(encoder, relations=relations, **settings)
    print(folder.name, run_training(model, {"train": rows, "validation": dev}, folder, **arguments))
    return AutoModel.from_pretrained(folder)


def teacher_triples(teacher, texts, cache):
    """By text. Kept in `cache`, as they take about as long as an epoch of the student."""
    known = json.loads(cache.read_bytes()) if cache.exists() else {}
    if missing := sorted(texts - set(known)):
        known |= zip(missing, predict_all(teacher, missing, threshold=DOUBTFUL), strict=True)
        cache.with_suffix(".new").write_text(json.dumps(known))
        cache.with_suffix(".new").replace(cache)
    return known


def save(model, property_ids, folder):
    """As the package ships it: in half the bytes, though it loads as fp32, and without a copy of the package's code."""
    model.config.update({"property_ids": property_ids, "license": "cc-by-sa-4.0", "threshold": THRESHOLD})
    # Whoever fine-tunes it has other data, which should settle these anew.
    model.config.update({"rename_rate": None, "swap_rate": None, "tune_threshold": True, "scores": None})
    shutil.rmtree(folder, ignore_errors=True)
    model.save_pretrained(folder, state_dict={name: w.to(torch.float16) for name, w in model.state_dict().items()})
    for path in [*folder.glob("*.py"), folder / "README.md"]:
        path.unlink()
    config = json.loads((folder / "config.json").read_bytes())
    del config["auto_map"], config["custom_pipelines"]
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n")


def main(options):
    corpus, rng = Corpus(options.data), random.Random(42)
    relations, train = list(corpus.names.values()), corpus.train
    dev = corpus.dev["redocred"] + corpus.dev["knowledgenet"]
    checked = train["redocred"] + train["knowledgenet"]
    lines = [line for line in read(options.data, "redocred") if split_of(line) == "train"]

    def written(*copies):
        return [corpus.row(*sentence) for sentence in written_sentences(lines, *copies)]

    others = [row for source in ("fewrel", "core", "text2kgbench", "trex") for row in train[source]]
    rng.shuffle(others)
    one_pair, count = [], Counter()
    for row in (row for row in others if row["triples"]):
        count[key := frozenset(t["relation"] for t in row["triples"])] += 1
        if count[key] <= ONE_PAIR_FOR_TEACHER:
            one_pair.append(row)
    folder, arguments = options.output / "teacher", {"num_train_epochs": options.teacher_epochs, "learning_rate": 7e-5}
    teacher = fit(
        options.teacher, relations, checked + one_pair + written(TEACHER_TEMPLATE_COPIES), dev, folder, **arguments
    )

    rows = checked * CHECKED_COPIES + others[: options.most_sentences]
    partial = {row["text"] for row in rows if len(row["complete_for"]) < len(relations)}
    found = teacher_triples(teacher, partial, folder / "triples.json")
    rows = [completed(row, found[row["text"]], relations) if row["text"] in partial else row for row in rows]
    rows = [*map(corpus.sensible, rows), *written(STUDENT_TEMPLATE_COPIES, PRONOUN_COPIES)]
    arguments = {"num_train_epochs": options.epochs, "per_device_train_batch_size": 32, "learning_rate": 2.5e-4}
    student = fit(options.student, relations, rows, dev, options.output / "student", **arguments)

    # A last epoch without the teacher's labels wins back precision.
    rows, folder = [*map(corpus.sensible, checked), *written(TEACHER_TEMPLATE_COPIES, 1)], options.output / "finished"
    set_seed(42)
    arguments |= {"num_train_epochs": min(options.epochs, 1), "learning_rate": 1e-4}
    run_training(student, {"train": rows}, folder, **arguments)
    student = AutoModel.from_pretrained(folder)
    save(student, {name: property_ for property_, name in corpus.names.items()}, options.output / "model")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--teacher", default="FacebookAI/roberta-base")
    parser.add_argument("--student", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--teacher-epochs", type=float, default=2)
    parser.add_argument("--epochs", type=float, default=2)
    parser.add_argument("--most-sentences", type=int, default=39_000, help="of the one-pair and unlabelled sets")
    main(parser.parse_args())
