"""Print the triples of some texts: python examples/extract.py MODEL TEXT [TEXT ...]"""

import json
import sys

from transformers import pipeline

import hf_rtf  # noqa: F401 (registers the model and the task)

model, *texts = sys.argv[1:]
for triples in pipeline("triple-extraction", model=model)(texts):
    for triple in triples:
        print(json.dumps(triple, ensure_ascii=False))
