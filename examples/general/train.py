"""Train a small general English model from partly labelled public data, by way of a larger teacher.

python examples/general/train.py DATA runs/general

DATA holds the files that corpus.py reads. Run the same command again to go on after an interruption. The teacher and
the student each get a folder named after their data and settings, so a change retrains only what it affects.
The model is in runs/general/model; with its card, that is hf_rtf/english.
"""

import argparse
import json
import random
import shutil
from collections import Counter
from pathlib import Path

import torch
from capitals import CapitalEmbedding, with_capitals
from corpus import KINDS, Corpus
from distillation import Collator, Distillation, lessons, shared_windows, word_vectors
from transformers import AutoModel, set_seed
from written import written_sentences

import hf_rtf
from hf_rtf.training.run import fingerprint, run_training
from hf_rtf.training.trainer import last_complete_checkpoint

THRESHOLD = 0.6  # of the finished model, chosen on dev: up to two points of F1 for three or four of precision
ONE_PAIR_FOR_TEACHER = 350  # rows of each relation
SETTINGS = {"unit": "word", "window_sentences": 1, "tune_threshold": False, "rename_rate": 0.0, "swap_rate": 0.0}


class Sources:
    """The training rows. `rich` are those of `redocred` that have a fact."""

    def __init__(self, folder):
        self.corpus = corpus = Corpus(folder)
        self.relations = list(corpus.names.values())
        rows = {source: list(map(corpus.sensible, rows)) for source, rows in corpus.train.items()}
        self.redocred, self.knowledgenet = rows.pop("redocred"), rows.pop("knowledgenet")
        self.rich = [row for row in self.redocred if row["triples"]]
        self.others = [row for of_source in rows.values() for row in of_source]
        random.Random(42).shuffle(self.others)

    def written(self, *copies):
        corpus = self.corpus
        return [corpus.row(*sentence, corpus.names) for sentence in written_sentences(corpus.lines, *copies)]


def with_kinds(row):
    """Each entity of the row as a fact about itself, with its kind as the relation. That teaches where names end."""
    if "entities" not in row:
        return row
    facts = [
        {"relation": kind, "subject": (name := row["text"][a:b]), "object": name}
        | {"subject_span": [a, b], "object_span": [a, b]}
        for a, b, kind in row["entities"]
    ]
    return {"text": row["text"], "triples": row["triples"] + facts, "complete_for": row["complete_for"] + KINDS}


def train_teacher(sources, options):
    """Gives its folder."""
    one_pair, count = [], Counter()
    for row in (row for row in sources.others if row["triples"]):
        count[key := frozenset(t["relation"] for t in row["triples"])] += 1
        if count[key] <= ONE_PAIR_FOR_TEACHER:
            one_pair.append(row)
    rows = sources.redocred * 3 + sources.rich * 5 + sources.knowledgenet * 3 + one_pair + sources.written(12, 2)
    set_seed(42)
    model = hf_rtf.RTFForTripleExtraction.from_encoder(options.teacher, relations=sources.relations + KINDS, **SETTINGS)
    model.encoder.get_input_embeddings().requires_grad_(False)
    arguments = {"num_train_epochs": options.teacher_epochs, "per_device_train_batch_size": 24, "learning_rate": 8e-5}
    rows = list(map(with_kinds, rows))
    folder = options.output / f"teacher-{fingerprint(model, arguments, rows)[:8]}"
    run_training(model, {"train": rows}, folder, **arguments)
    return folder


def train_student(sources, options, teacher_folder):
    teacher = AutoModel.from_pretrained(teacher_folder)
    set_seed(42)
    head = {"table_size": 96, "convolution_size": 32}
    student = hf_rtf.RTFForTripleExtraction.from_encoder(
        options.student, relations=sources.relations, dropout=0, **SETTINGS, **head
    )
    student.tokenizer, lower = with_capitals(student.tokenizer)
    student.encoder.set_input_embeddings(embedding := CapitalEmbedding(student.encoder.get_input_embeddings(), lower))

    rows = sources.redocred + sources.rich * 2 + sources.knowledgenet + sources.written(16, 3)
    rows += [{"text": row["text"]} for row in sources.others[: options.most_sentences]]
    windows = shared_windows(teacher, student, sorted({row["text"] for row in rows}))
    vectors = word_vectors(teacher, windows, teacher_folder / "vectors.pt")
    model, splits = Distillation(teacher, student, vectors), {"train": lessons(student, rows, windows, vectors)}
    arguments = {"num_train_epochs": options.epochs, "per_device_train_batch_size": 32, "learning_rate": 2.5e-4}
    arguments |= {"remove_unused_columns": False, "logging_steps": 100}
    folder = options.output / f"student-{fingerprint(student, teacher_folder.name, arguments, rows)[:8]}"
    args = hf_rtf.training_arguments(folder, student, splits, **arguments)
    trainer = hf_rtf.ExtractionTrainer(
        model, args, train_dataset=splits["train"], data_collator=Collator(student.tokenizer)
    )
    trainer.train(last_complete_checkpoint(args.output_dir))

    student.encoder.set_input_embeddings(embedding.plain())
    student.config.encoder_config.vocab_size = len(lower)
    return student


def save(model, property_ids, folder):
    """As the package ships it: in few bytes, though it loads as fp32, and without a copy of the package's code."""
    model.config.update({"property_ids": property_ids, "license": "cc-by-sa-4.0", "threshold": THRESHOLD})
    # Whoever fine-tunes it has other data, which should settle these anew.
    model.config.update({"rename_rate": None, "swap_rate": None, "keep_overlaps": None, "tune_threshold": True})
    shutil.rmtree(folder, ignore_errors=True)
    large = ("dense.weight", "query.weight", "key.weight", "value.weight", "word_embeddings.weight")
    weights = {
        name: w.to(torch.float8_e4m3fn if name.endswith(large) else torch.float16)
        for name, w in model.state_dict().items()
    }
    model.save_pretrained(folder, state_dict=weights)
    for path in [*folder.glob("*.py"), folder / "README.md"]:
        path.unlink()
    config = json.loads((folder / "config.json").read_bytes())
    del config["auto_map"], config["custom_pipelines"]
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n")


def main(options):
    sources = Sources(options.data)
    student = train_student(sources, options, train_teacher(sources, options))
    save(student, {name: id_ for id_, name in sources.corpus.names.items()}, options.output / "model")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--teacher", default="FacebookAI/roberta-base")
    parser.add_argument("--student", default="intfloat/e5-small-v2", help="an uncased BERT")
    parser.add_argument("--teacher-epochs", type=float, default=1)
    parser.add_argument("--epochs", type=float, default=2.5)
    parser.add_argument("--most-sentences", type=int, default=45_000, help="of those that only the teacher labels")
    main(parser.parse_args())
