"""Time a model through each interface, against its bare encoder or another fair baseline. Use an idle machine.

python -m benchmarks.speed MODEL LABELLED_FILE [--only pipeline length ...] [--device cuda] [--onnx FILE] [--pdf FILE]

Each part runs in a process of its own, whose peak memory is reported.
"""

import argparse
import contextlib
import copy
import io
import multiprocessing
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from functools import cached_property, partial
from itertools import cycle, islice
from pathlib import Path

import datasets
import torch
import transformers

import hf_rtf
from hf_rtf import cli
from hf_rtf.data.records import records_of
from hf_rtf.models.engines import DTYPES, without_cudnn_attention
from hf_rtf.models.windows import WindowCutter
from hf_rtf.training.trainer import use_fastest_attention
from tests.models.dense import algorithm_1, dense_logits, dense_tags
from tests.toy import write_jsonl


class Benchmark:
    def __init__(self, args, folder):
        self.args, self.folder = args, Path(folder)
        self.rows = list(islice(cycle(hf_rtf.read_dataset(args.data)), args.texts))
        self.texts = [row["text"] for row in self.rows]
        self.few = self.texts[: args.few]
        self.pipe = self.pipeline_of(args.model)
        self.model, self.dtype = self.pipe.model, self.pipe.engine(self.pipe.model).dtype
        self.batch_size = 16 if self.pipe.device.type == "cpu" else 256  # of the bare encoder; enough to keep it busy
        self.pipe(self.few[:8])  # warm up

    def pipeline_of(self, model, **options):
        options = {"dtype": DTYPES.get(self.args.precision, "auto"), "device": self.args.device} | options
        return transformers.pipeline("triple-extraction", model=model, **options)

    def compare(self, name, ours, baseline_name, baseline):
        """`ours` and `baseline` are lists of like pieces of work. They take turns, so a drift in speed hits both."""
        runs = []
        for _ in range(self.args.repeats):
            turns = [[seconds(piece) for piece in pair] for pair in zip(ours, baseline, strict=True)]
            runs.append([sum(times) for times in zip(*turns, strict=True)])
        a, b = map(statistics.median, zip(*runs, strict=True))
        print(f"  {name}: {a:.2f} s; {baseline_name}: {b:.2f} s; ratio {a / b:.3g}", flush=True)

    @cached_property
    def encoder(self):
        """As transformers runs it, at the pipeline's precision."""
        encoder = self.model.encoder
        return encoder if encoder.dtype == self.dtype else copy.deepcopy(encoder).to(self.dtype)

    def bare(self, texts, encoder=None):
        """Only the encoder, on length-sorted batches that are tokenised beforehand."""
        tokenizer, encoder, batch_size = self.pipe.tokenizer, encoder or self.encoder, self.batch_size
        ordered = sorted(texts, key=lambda text: len(tokenizer(text)["input_ids"]))
        options = {"padding": True, "truncation": True, "return_tensors": "pt", "return_token_type_ids": False}
        starts = range(0, len(ordered), batch_size)
        batches = [tokenizer(ordered[i : i + batch_size], **options).to(self.pipe.device) for i in starts]

        @torch.no_grad()
        @without_cudnn_attention()
        def run():
            for batch in batches:
                encoder(**batch)

        return run

    def file_of(self, rows, name):
        return str(write_jsonl(self.folder / name, rows))

    def pipeline(self):
        pipe, texts, few = self.pipe, self.texts, self.few
        encoders, calls = {"encoder": self.encoder}, [partial(pipe, text) for text in few]
        if pipe.device.type == "cpu" and self.dtype != self.model.dtype:
            encoders["packed encoder"] = pipe.engine(self.model).encoder
        for name, encoder in encoders.items():
            self.compare(f"{len(texts)} texts", [lambda: pipe(texts)], name, [self.bare(texts, encoder)])
            self.compare(f"{len(few)} calls of one text", calls, name, [self.bare([text], encoder) for text in few])
        if pipe.device.type == "cuda":
            times = [seconds(lambda: pipe(texts, batch_size=8)) for _ in range(self.args.repeats)]
            print(f"  at batch 8: {1000 * statistics.median(times) / len(texts):.2f} ms a text")

    def length(self):
        short = " ".join(self.texts[: len(self.texts) // 10])
        long = " ".join([short] * 10)
        name = f"a document of {len(long):,} characters"
        self.compare(name, [lambda: self.pipe(long)], "a tenth of it", [lambda: self.pipe(short)])
        apart = self.bare(self.texts[: len(self.texts) // 10])
        self.compare("that tenth", [lambda: self.pipe(short)], "encoder on its texts", [apart])

    def relations(self):
        few, many = (self.pipeline_of(with_relations(self.model, count)) for count in (24, 1000))
        groups = [self.texts[i : i + len(self.few)] for i in range(0, len(self.texts), len(self.few))]
        self.compare("1,000 relations", [partial(many, g) for g in groups], "24", [partial(few, g) for g in groups])

    def dense(self):
        """The paper's setting as it is printed, untrained, in fp32, a text at a time."""
        config = self.model.config
        paper = hf_rtf.RTFConfig.presets(config.encoder_config.hidden_size)["paper"]
        paper = hf_rtf.RTFConfig(encoder_config=config.encoder_config, relations=config.relations, **paper)
        model = hf_rtf.RTFForTripleExtraction(paper).eval()
        cutter = WindowCutter(self.pipe.tokenizer, paper, config.window_sentences)

        @torch.no_grad()
        def run():
            for window in (window for of_text in cutter(self.few) for window in of_text):
                algorithm_1(dense_tags(dense_logits(model, window.input_ids, window.unit_ids)[0], True))

        self.compare(f"dense form on a CPU, {len(self.few)} texts", [run], "pipeline", [lambda: self.pipe(self.few)])

    def onnx(self):
        exported = self.pipeline_of(self.model, onnx=self.args.onnx)
        for name, run in {
            "one call": lambda pipe: pipe(self.texts),
            "a call each": lambda pipe: [*map(pipe, self.few)],
        }.items():
            self.compare(f"pipeline, {name}", [partial(run, self.pipe)], "ONNX", [partial(run, exported)])

    def interfaces(self):
        """The commands are timed with their loading of the model, and without Python's imports."""
        data = datasets.Dataset.from_dict({"text": self.texts})
        path, options = self.file_of(self.rows, "rows.jsonl"), ["--model", self.args.model]
        named = [*options, "--precision", next(k for k, v in DTYPES.items() if v == self.dtype)]
        cases = {
            "datasets.map": lambda: data.map(lambda batch: {"facts": self.pipe(batch["text"])}, batched=True),
            "hf-rtf extract": lambda: command("extract", path, *(named if self.args.precision else options)),
            "hf-rtf evaluate": lambda: command("evaluate", "--data", path, *named),  # its default is fp32
        }
        for name, case in cases.items():
            self.compare(name, [case], "pipeline", [lambda: self.pipe(self.texts)])

    def training(self):
        model, device, dtype = self.model, self.pipe.device, self.dtype
        known = [row for row in self.rows if {r["type"] for r in records_of(row)} <= set(model.config.relations)]
        windows = sorted(hf_rtf.prepare_splits(model, train=known)["train"], key=lambda window: window["length"])
        collate, starts = hf_rtf.ExtractionCollator(model.tokenizer), range(0, len(windows) - 16, len(windows) // 8)
        batches = [{name: part.to(device) for name, part in collate(windows[i : i + 16]).items()} for i in starts]
        use_fastest_attention(model, device, dtype == torch.bfloat16)
        encoder = copy.deepcopy(model.encoder)

        def steps(module, loss):
            optimizer = torch.optim.AdamW(module.train().parameters(), 1e-6, fused=True)

            @without_cudnn_attention()
            def step(batch):
                with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
                    value = loss(batch)
                value.backward()
                optimizer.step()
                optimizer.zero_grad()

            step(batches[0])
            return [partial(step, batch) for batch in batches]

        bare = steps(encoder, lambda b: encoder(b["input_ids"], b["attention_mask"]).last_hidden_state.square().mean())
        self.compare(f"{len(batches)} steps of 16 windows", steps(model, lambda b: model(**b).loss), "encoder", bare)

    def data(self):
        rows = list(islice(cycle(self.rows), 20_000))
        path, key = self.file_of(rows, "rows.jsonl"), "records" if "records" in rows[0] else "triples"
        gold, metric = [row[key] for row in rows], hf_rtf.record_f1 if key == "records" else hf_rtf.triple_f1
        cases = {
            "read_dataset": lambda: hf_rtf.read_dataset(path),
            "read_documents": lambda: list(hf_rtf.read_documents(path)),
            metric.__name__: lambda: metric(gold, gold),
        }
        for name, case in cases.items():
            print(f"  {name}: {len(rows) / seconds(case):,.0f} rows a second")
        if self.args.pdf:
            print(f"  extract_tables: {seconds(lambda: hf_rtf.extract_tables(self.args.pdf)):.2f} s")

    def imports(self):
        code = "from transformers import pipeline; from time import perf_counter as now; "
        code += "start = now(); import hf_rtf; print(now() - start)"
        times = [float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(self.args.repeats)]
        print(f"  import hf_rtf, after transformers' pipeline: {statistics.median(times):.2f} s")

    def corpus(self):
        for count in (10_000, 100_000):
            rows = ({"text": f"{text} ({i})"} for i, text in zip(range(count), cycle(self.texts)))
            files = [self.file_of(rows, "corpus.jsonl"), "--output", self.folder / f"facts-{count}.jsonl"]
            code = "import sys, hf_rtf.cli; assert not hf_rtf.cli.main(); print(open('/proc/self/status').read())"
            extract = [sys.executable, "-c", code, "extract", "--model", self.args.model, *files]
            start, status = time.perf_counter(), subprocess.check_output(extract, stderr=subprocess.DEVNULL, text=True)
            print(f"  {count:,} documents: {time.perf_counter() - start:.0f} s, {peak_memory(status)}")


PARTS = ["pipeline", "length", "relations", "dense", "onnx", "interfaces", "training", "data", "imports", "corpus"]


def seconds(function):
    start = time.perf_counter()
    function()
    if torch.accelerator.is_available():
        torch.accelerator.synchronize()
    return time.perf_counter() - start


def peak_memory(status):
    """From a Linux process's status. `getrusage` would count that of its parent too."""
    return f"{int(status.partition('VmHWM:')[2].split()[0]) / 1024:.0f} MB"


def command(*arguments):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as errors:
        assert cli.main(arguments) == 0, errors.getvalue()


def with_relations(model, count):
    """An RTF model is cut to its first 24 relations. Then either kind gets new ones, which find nothing."""
    model = copy.deepcopy(model)
    if isinstance(model, hf_rtf.RTFForTripleExtraction):
        config, weights, tokenizer = model.config, model.state_dict(), model.tokenizer
        config.relations = config.relations[:24]
        model = type(model)(config).eval()
        model.load_state_dict({name: weights[name][: len(part)] for name, part in model.state_dict().items()})
        model.tokenizer = tokenizer
    model.add_relations({f"new {i}": ["subject", "object"] for i in range(count - len(model.config.relations))})
    return model


def run_part(args, part):
    transformers.logging.disable_progress_bar()
    datasets.disable_progress_bars()
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(args, folder)
        pipe = benchmark.pipe
        print(f"{part} ({pipe.device}, {torch.get_num_threads()} threads, {benchmark.dtype})")
        getattr(benchmark, part)()
    peak = f"  peak memory: {peak_memory(Path('/proc/self/status').read_text())}"
    if pipe.device.type == "cuda":
        peak += f", and {torch.cuda.max_memory_allocated() / 2**20:.0f} MB on {torch.cuda.get_device_name()}"
    print(peak, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("model")
    add("data", help="labelled texts, repeated if they are too few")
    add("--only", nargs="+", choices=PARTS, default=PARTS)
    add("--texts", type=int, default=2000)
    add("--few", type=int, default=100, help="texts for the slow cases")
    add("--repeats", type=int, default=3, help="the median counts")
    add("--device", default="cpu")
    add("--precision", choices=list(DTYPES))
    add("--onnx", metavar="FILE")
    add("--pdf", metavar="FILE")
    args = parser.parse_args()
    print(platform.machine(), torch.backends.cpu.get_cpu_capability(), f"torch {torch.__version__}", flush=True)
    for part in (part for part in args.only if part != "onnx" or args.onnx):
        process = multiprocessing.get_context("spawn").Process(target=run_part, args=(args, part))
        process.start()
        process.join()
        if process.exitcode:
            sys.exit(f"{part} failed")


if __name__ == "__main__":
    main()
