"""Score a file of predictions against a test file, without a model.

python benchmarks/score_predictions.py benchmarks/predictions/webnlg.jsonl webnlg/test.json [--match partial]
"""

import argparse
import json
from pathlib import Path

import hf_rtf
from hf_rtf.scoring.triples import overall

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("predictions", type=Path)
parser.add_argument("test")
parser.add_argument("--match", choices=["exact", "partial"], default="exact")
options = parser.parse_args()

rows = hf_rtf.read_dataset(options.test).to_list()
lines = options.predictions.read_bytes().splitlines()
predictions = [
    [(row["text"][a:b], relation, row["text"][c:d]) for a, b, relation, c, d in json.loads(line)]
    for row, line in zip(rows, lines, strict=True)
]
scores = hf_rtf.triple_f1(predictions, [row["triples"] for row in rows], options.match)
print(json.dumps(overall(scores)))
