"""Train RTF with the stock transformers.Trainer.

python examples/train_with_trainer.py examples/data/train.jsonl examples/data/dev.jsonl runs/trainer
"""

import argparse

import torch
from transformers import Trainer, pipeline, set_seed

import hf_rtf

parser = argparse.ArgumentParser(description=__doc__)
for name in ("train", "dev", "output"):
    parser.add_argument(name)
parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
options = parser.parse_args()

set_seed(42)
train, dev = hf_rtf.read_dataset(options.train), hf_rtf.read_dataset(options.dev)
model = hf_rtf.RTFForTripleExtraction.from_encoder(options.encoder, relations=hf_rtf.relation_names(train))
splits = hf_rtf.prepare_splits(model, train=train, validation=dev)
args = hf_rtf.training_arguments(options.output, model, splits)  # or any TrainingArguments

# hf_rtf.ExtractionTrainer needs neither the collator, the metric nor the optimizer spelled out.
trainer = Trainer(
    model,
    args,
    train_dataset=splits["train"],
    eval_dataset=splits["validation"],
    data_collator=hf_rtf.ExtractionCollator(model.tokenizer),
    compute_metrics=hf_rtf.compute_metrics,
    optimizers=(torch.optim.AdamW(hf_rtf.parameter_groups(model, args.learning_rate)), None),
)
trainer.train()
trainer.save_model()

print(pipeline("triple-extraction", model=options.output)(dev[0]["text"]))
