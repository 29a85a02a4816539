"""What the pointer adds: exact-record F1 on the texts with several gold records of one type, against putting all of a
type's predicted entities into one record. PREDICTIONS is from `hf-rtf evaluate --predictions`.

python benchmarks/one_record_baseline.py PREDICTIONS fewfc [DATA_DIR]
"""

import json
import sys
from pathlib import Path

import hf_rtf


def merged(records):
    types = dict.fromkeys(record["type"] for record in records)
    return [{"type": t, "arguments": [a for r in records if r["type"] == t for a in r["arguments"]]} for t in types]


path, name, *folder = sys.argv[1:]
lines = Path(path).read_bytes().splitlines()
gold = hf_rtf.load_dataset(name, None, *folder)["test"]["records"]
pairs = [
    (json.loads(line), records)
    for line, records in zip(lines, gold, strict=True)
    if len(merged(records)) < len(records)
]
predictions, references = zip(*pairs, strict=True)
for label, found in {"pointer": predictions, "one record a type": map(merged, predictions)}.items():
    print(f"{label}: {100 * hf_rtf.record_f1(found, references, 'span')['f1']:.1f} on {len(pairs)} texts")
