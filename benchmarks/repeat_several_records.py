"""Write FewFC's train and dev files, with the training texts that have several records of one type four times over.

python benchmarks/repeat_several_records.py train.jsonl dev.jsonl [DATA_DIR]
"""

import sys

import hf_rtf

COPIES = 4

train, dev, *folder = sys.argv[1:]
splits = hf_rtf.load_dataset("fewfc", None, *folder)
several = [
    i for i, records in enumerate(splits["train"]["records"]) if len({r["type"] for r in records}) < len(records)
]
splits["train"].select([*range(len(splits["train"])), *several * (COPIES - 1)]).to_json(train)
splits["validation"].to_json(dev)
