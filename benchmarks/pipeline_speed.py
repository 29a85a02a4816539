"""Time the pipeline against its bare encoder, on an idle machine.

python benchmarks/pipeline_speed.py MODEL [--dataset webnlg] [--data-dir DIR]
"""

import argparse
import statistics
import time

import torch
from transformers import pipeline

import hf_rtf


def seconds(function):
    start = time.perf_counter()
    function()
    if torch.accelerator.is_available():
        torch.accelerator.synchronize()
    return time.perf_counter() - start


def bare_encoder(pipe, texts, batch_size):
    """Runs only the encoder, on length-sorted batches that are tokenised beforehand."""
    ordered = sorted(texts, key=lambda text: len(pipe.tokenizer(text)["input_ids"]))
    batches = [
        pipe.tokenizer(ordered[i : i + batch_size], padding=True, return_tensors="pt").to(pipe.device)
        for i in range(0, len(ordered), batch_size)
    ]

    @torch.no_grad()
    def run():
        for batch in batches:
            pipe.model.encoder(input_ids=batch["input_ids"], attention_mask=batch["attention_mask"])

    return run


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--dataset", default="webnlg")
    parser.add_argument("--data-dir")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()

    texts = list(hf_rtf.load_dataset(args.dataset, data_dir=args.data_dir)["test"]["text"])
    pipe = pipeline("triple-extraction", model=args.model, dtype=args.dtype)
    pipe(texts[:32])  # warm up
    few, document = texts[:100], " ".join(texts[:100])
    cases = {
        f"{len(texts)} texts in one call": (lambda: pipe(texts), bare_encoder(pipe, texts, 32)),
        f"{len(few)} texts, a call each": (lambda: [pipe(text) for text in few], bare_encoder(pipe, few, 1)),
        f"{len(few)} texts as one document": (lambda: pipe(document), bare_encoder(pipe, few, 16)),
    }
    print(f"{pipe.device}, {torch.get_num_threads()} threads, {args.dtype}, medians of {args.repeats} alternating runs")
    for name, functions in cases.items():
        runs = [[seconds(function) for function in functions] for _ in range(args.repeats)]
        ours, bare = map(statistics.median, zip(*runs, strict=True))
        print(f"{name}: pipeline {ours:.2f} s, encoder {bare:.2f} s, ratio {ours / bare:.2f}")


if __name__ == "__main__":
    main()
