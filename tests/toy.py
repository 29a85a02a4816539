"""Invented labelled sentences, and tiny untrained encoders of several families, made without a download."""

import json
import os
import random
import socket
import string
import subprocess
import sys
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

import hf_rtf
from hf_rtf.models.windows import WindowCutter

from .models.dense import dense_logits

ROOT = Path(__file__).parent.parent
CHECKPOINTS = ROOT / "tests" / "models" / "checkpoints"
PEOPLE = ["Ivo", "Mara", "Orla", "Tomas Reed", "Ana de la Roca", "Lena Voss"]
FIRMS = ["Quell", "Brixo", "Tarn", "North Fen Mills", "Halden Works"]
TOWNS = ["Dorn", "Velm", "Port Ansel"]
FILLER = ["the", "day", "was", "long", "and", "grey", "while", "rain", "fell", "on", "quiet", "fields"]
RELATIONS = ["based in", "founded", "lives in", "runs"]


def english_rows(count, seed=0):
    rng = random.Random(seed)

    def row():
        (a, b), (x, y), town = rng.sample(PEOPLE, 2), rng.sample(FIRMS, 2), rng.choice(TOWNS)
        first, second = rng.choice(FIRMS[:2]), rng.choice(FIRMS[2:])  # so that a tiny model can tell them apart
        text, triples = rng.choice(
            [
                (f"{a} founded {x}.", [[a, "founded", x]]),
                (f"{a} runs {x}.", [[a, "runs", x]]),
                (f"{a} lives in {town}.", [[a, "lives in", town]]),
                (f"{x} is based in {town}.", [[x, "based in", town]]),
                (f"{a} and {b} founded {x} and {y}.", [[p, "founded", f] for p in (a, b) for f in (x, y)]),
                (
                    f"{a} founded {first}, runs {second} and lives in {town}.",
                    [[a, "founded", first], [a, "runs", second], [a, "lives in", town]],
                ),
                (" ".join(rng.choices(FILLER, k=rng.randint(3, 10))) + ".", []),
            ]
        )
        return {"text": text, "triples": triples}

    return [row() for _ in range(count)]


def chinese_rows():
    people, firms = ["林舟", "周小岚", "许默", "白一川", "唐雨"], ["青禾科技", "远山", "星河物流", "南木堂"]
    return [{"text": f"{p}创办了{f}。", "triples": [[p, "创办", f]]} for p in people for f in firms]


def _word_piece(lower):
    words = " ".join([*PEOPLE, *FIRMS, *TOWNS, *FILLER, *RELATIONS, "is"]).split()
    words = [word for word in words if word not in ("Brixo", "Halden")] + ["Bri", "##xo", "Hal", "##den"]
    characters = string.ascii_letters + string.digits
    pieces = [*words, *characters, *(f"##{c}" for c in characters), *string.punctuation]
    pieces += sorted({character for row in chinese_rows() for character in row["text"]})
    vocab = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *(p.lower() if lower else p for p in pieces)])
    return transformers.BertTokenizer(vocab={piece: i for i, piece in enumerate(vocab)}, do_lower_case=lower)


def _byte_pairs():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    specials, alphabet = ["<s>", "<pad>", "</s>", "<unk>"], pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=400, special_tokens=specials, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator([row["text"] for row in english_rows(200)], trainer)
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>", unk_token="<unk>")


def save_encoder(family, folder):
    """`family` is a model type. Only bert is uncased."""
    tokenizer = _byte_pairs() if family in ("roberta", "modernbert") else _word_piece(family == "bert")
    size = {"hidden_size": 48, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 96}
    if family == "distilbert":
        size = {"dim": 48, "n_layers": 2, "n_heads": 4, "hidden_dim": 96}
    if family == "modernbert":
        size |= {"bos_token_id": 0, "cls_token_id": 0, "eos_token_id": 2, "sep_token_id": 2}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(tokenizer), pad_token_id=tokenizer.pad_token_id, max_position_embeddings=128, **size
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def new_model(encoder, relations=RELATIONS, architecture="rtf", **settings):
    torch.manual_seed(0)
    if architecture == "pointer":
        settings = {"schema": {name: ["subject", "object"] for name in relations}, "entity_size": 32} | settings
        return hf_rtf.PointerForRelationExtraction.from_encoder(encoder, **settings)
    settings = {"table_size": 32, "convolution_size": 16} | settings
    return hf_rtf.RTFForTripleExtraction.from_encoder(encoder, relations=relations, **settings)


@torch.no_grad()
def noisy_model(encoder, tagged=0.06, **settings):
    """An untrained model whose random head sets about that share of all tags, and passes most runs as entities."""
    model = new_model(encoder, **settings)
    for name, parameter in model.named_parameters():
        if "encoder." not in name and parameter.ndim > 1:
            parameter.normal_(std=parameter[0].numel() ** -0.5)
    window = WindowCutter(model.tokenizer, model.config)(["Ivo and Mara founded Quell and Brixo."])[0][0]
    logits, entities = dense_logits(model, window.input_ids, window.unit_ids)
    everything = 50 * (tagged == 1)
    tag_bias = (model.per_relation if model.shared is None else model.shared).bias.view(-1, 4)[:, 1:]
    tag_bias -= (logits[..., 1:] - logits[..., :1]).flatten(0, 2).quantile(1 - tagged, 0) - everything
    if entities is not None:
        model.entity.bias -= entities.median() + 0.5 - everything
    return model


@torch.no_grad()
def noisy_pointer(encoder, tag_bias=-0.5, step_bias=0.5, **settings):
    """An untrained pointer model with random tags. High biases make it tag every span, and take every step."""
    model = new_model(encoder, architecture="pointer", **settings)
    model.slot_tags.weight.normal_(std=model.slot_tags.in_features**-0.5)
    model.slot_tags.bias.fill_(tag_bias)
    model.pointer.score.bias.fill_(step_bias)
    return model


def batch_of(model, rows):
    windows = hf_rtf.prepare_splits(model, train=rows)["train"].to_list()
    return windows, hf_rtf.ExtractionCollator(model.tokenizer)(windows)


def fit(model, rows, folder, steps=200, dev=None, **arguments):
    splits = hf_rtf.prepare_splits(model, train=rows, **({"validation": dev} if dev else {}))
    arguments = {"max_steps": steps, "learning_rate": 2e-3, "disable_tqdm": True, "precision": "fp32"} | arguments
    args = hf_rtf.training_arguments(folder, model, splits, **arguments)
    trainer = hf_rtf.ExtractionTrainer(
        model, args, train_dataset=splits["train"], eval_dataset=splits.get("validation")
    )
    trainer.train()
    return trainer


def extractor(model, **options):
    return transformers.pipeline("triple-extraction", model=model, **options)


def as_triples(found):
    """Either model's output as triples. A record that is not one subject and one object equals no true triple."""

    def triple(record):
        result = {"relation": record["type"], "score": record["score"]}
        for side in ("subject", "object"):
            arguments = [argument for argument in record["arguments"] if argument["role"] == side]
            result[side] = " + ".join(argument["text"] for argument in arguments)
            result[f"{side}_span"] = [edge for argument in arguments for edge in argument["span"]]
        return result

    return [triple(fact) if "arguments" in fact else fact for fact in found]


def record(type_, **arguments):
    """A record without spans. A role's value is a text, or a list of them."""
    pairs = [
        (role, text) for role, texts in arguments.items() for text in ([texts] if isinstance(texts, str) else texts)
    ]
    return {"type": type_, "arguments": [{"role": role, "text": text} for role, text in pairs]}


def facts(triples):
    return [(triple["subject"], triple["relation"], triple["object"]) for triple in as_triples(triples)]


def located(triples):
    return [(triple["subject_span"], triple["relation"], triple["object_span"]) for triple in as_triples(triples)]


def f1(model, rows):
    found = extractor(model)([row["text"] for row in rows])
    return hf_rtf.triple_f1(map(as_triples, found), [row["triples"] for row in rows])["f1"]


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path


def python(*arguments, **options):
    """Run Python in a new process, and return its standard output."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def launch_two(*arguments):
    """Run a script or module in two CPU processes, as the docs say to."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", 2, "--main_process_port", port]
    return python(*launch, *arguments, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
