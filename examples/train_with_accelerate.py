"""Train RTF in a plain Accelerate loop, on one process or several.

accelerate launch examples/train_with_accelerate.py examples/data/train.jsonl examples/data/dev.jsonl runs/loop
"""

import argparse
import gc

import torch
from accelerate import Accelerator
from accelerate.utils import gather_object, set_seed
from transformers import get_linear_schedule_with_warmup, pipeline

import hf_rtf


def train(accelerator, options):
    set_seed(42)
    rows, dev = hf_rtf.read_dataset(options.train), hf_rtf.read_dataset(options.dev).to_list()
    model = hf_rtf.RTFForTripleExtraction.from_encoder(options.encoder, relations=hf_rtf.relation_names(rows))
    windows = hf_rtf.prepare_splits(model, train=rows)["train"]
    loader = torch.utils.data.DataLoader(
        windows, 8, shuffle=True, collate_fn=hf_rtf.ExtractionCollator(model.tokenizer)
    )
    optimizer = torch.optim.AdamW(hf_rtf.parameter_groups(model, options.learning_rate))
    steps = options.epochs * len(loader)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 16, steps)
    wrapped, optimizer, loader, schedule = accelerator.prepare(model, optimizer, loader, schedule)
    pipe = pipeline("triple-extraction", model=model, device=accelerator.device)

    best = -1.0
    for epoch in range(1, options.epochs + 1):
        wrapped.train()
        for batch in loader:
            accelerator.backward(wrapped(**batch).loss)
            accelerator.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()

        with accelerator.split_between_processes([row["text"] for row in dev]) as texts:
            predictions = gather_object(pipe(texts))
        f1 = hf_rtf.triple_f1(predictions, [row["triples"] for row in dev])["f1"]
        accelerator.print(f"epoch {epoch}, {accelerator.num_processes} processes: dev F1 {f1:.3f}")
        if f1 > best and accelerator.is_main_process:
            best = f1
            model.save_pretrained(options.output)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "dev", "output"):
        parser.add_argument(name)
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--learning-rate", type=float, default=2e-4)

    accelerator = Accelerator(cpu=not torch.accelerator.is_available())
    train(accelerator, parser.parse_args())
    # Freeing the model before the process group keeps a distributed run from aborting at exit.
    accelerator.wait_for_everyone()
    accelerator.free_memory()
    gc.collect()
    accelerator.end_training()
