"""Score 100 one-sentence texts by themselves, and joined into one document.

python benchmarks/unrelated_sentences.py runs/webnlg webnlg/dev.json
"""

import random
import sys
from bisect import bisect_right
from itertools import accumulate

from transformers import pipeline

import hf_rtf
from hf_rtf.models.segmentation import sentence_starts

model, data = sys.argv[1:]
pipe = pipeline("triple-extraction", model=model)
rows = random.Random(0).sample(
    [row for row in hf_rtf.read_dataset(data) if len(sentence_starts(row["text"])) == 1], 100
)
texts = [row["text"] for row in rows]
ends = list(accumulate(len(text) + 1 for text in texts))
joined = [[] for _ in rows]
for triple in pipe(" ".join(texts)):  # each counts for the text that holds its subject
    joined[bisect_right(ends, triple["subject_span"][0])].append(triple)
for name, predictions in {"separate": pipe(texts), "joined": joined}.items():
    scores = hf_rtf.triple_f1(predictions, [row["triples"] for row in rows])
    print(name, *(f"{key} {100 * scores[key]:.1f}" for key in ("precision", "recall", "f1")))
