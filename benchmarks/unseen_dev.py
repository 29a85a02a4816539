"""Make a dev set of unseen entities: a masked language model rewrites each with words of no training entity.

python benchmarks/unseen_dev.py webnlg/train.json webnlg/dev.json unseen-dev.jsonl
"""

import json
import random
import re
import sys

import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer

import hf_rtf

MODEL, WORD, SMALL_WORDS = "google-bert/bert-base-cased", re.compile(r"[^\W_]+"), {"of", "the", "and", "in", "The", "A"}


def entities(row):
    return dict.fromkeys(triple[side] for triple in row["triples"] for side in ("subject", "object"))


def renamed(text, names):
    return WORD.sub(lambda word: names.get(word[0], word[0]), text)


@torch.no_grad()
def new_names(row):
    """Every other word of each entity is masked, then the rest; each becomes one of its twenty likeliest."""
    names = {}
    for turn in (0, 1):
        words = [[word for word in WORD.findall(entity) if word not in SMALL_WORDS] for entity in entities(row)]
        masks = {word: tokenizer.mask_token for of_entity in words for word in of_entity[turn::2] if word not in names}
        inputs = tokenizer(renamed(row["text"], names | masks), return_tensors="pt")
        scores = model.cls(model.bert(**inputs).last_hidden_state[inputs.input_ids == tokenizer.mask_token_id])
        for word, score in zip((word for word in WORD.findall(row["text"]) if word in masks), scores, strict=True):
            best = score.masked_fill(~is_new | (is_lower != word[0].islower()), -torch.inf).topk(20).indices
            names.setdefault(word, random.choice([vocabulary[i] for i in best if vocabulary[i] not in names.values()]))
    return names


train, dev, output = sys.argv[1:]
random.seed(0)
tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModelForMaskedLM.from_pretrained(MODEL)
seen = {word.lower() for row in hf_rtf.read_dataset(train) for entity in entities(row) for word in WORD.findall(entity)}
vocabulary = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
is_new = torch.tensor([w.isalnum() and w.isascii() and len(w) > 2 and w.lower() not in seen for w in vocabulary])
is_lower = torch.tensor([word[0].islower() for word in vocabulary])
with open(output, "w", encoding="utf-8") as file:
    for row in hf_rtf.read_dataset(dev):
        names = new_names(row)
        triples = [[renamed(t["subject"], names), t["relation"], renamed(t["object"], names)] for t in row["triples"]]
        print(json.dumps({"text": renamed(row["text"], names), "triples": triples}), file=file)
