import argparse
import copy
import os
import pickle

import onnx
import pytest
import torch
from transformers import AutoModel

import hf_rtf
from hf_rtf.cli.model_options import load_pipeline
from hf_rtf.models import pipeline_extraction
from hf_rtf.models.engines import PackedLinear, TorchEngine, native_precision

from .. import toy

TEXTS = [row["text"] for row in toy.english_rows(50, seed=5)]


def agreement(a, b):
    return hf_rtf.triple_f1(map(toy.as_triples, a), map(toy.as_triples, b))["f1"]


@pytest.fixture
def native_bf16(monkeypatch):
    monkeypatch.setattr(pipeline_extraction, "native_precision", lambda device: "bf16")


@pytest.mark.parametrize(
    ("capability", "has_bf16", "precision"),
    [("AVX512", True, "bf16"), ("AVX512", False, "fp32"), ("AVX2", True, "fp32")],
)
def test_bf16_is_chosen_only_where_it_is_native(monkeypatch, capability, has_bf16, precision):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: has_bf16)
    assert native_precision(torch.device("cpu")) == precision
    assert native_precision(torch.device("mps")) == "fp32"


def test_the_native_precision_is_the_default_and_a_named_one_wins(trained, native_bf16):
    options = {}, {"dtype": "float32"}, {"model_kwargs": {"dtype": torch.float32}}
    pipes = [toy.extractor(str(trained), device="cpu", **given) for given in options]
    assert [pipe.engine(pipe.model).dtype for pipe in pipes] == [torch.bfloat16, torch.float32, torch.float32]
    fast, exact = pipes[0](TEXTS), pipes[1](TEXTS)
    assert fast != exact and agreement(fast, exact) > 0.97


def test_a_faster_precision_leaves_the_saved_weights_whole(trained, native_bf16, tmp_path):
    pipe = toy.extractor(str(trained), device="cpu")
    pipe(TEXTS[0])
    pipe.save_pretrained(tmp_path)
    assert (tmp_path / "model.safetensors").read_bytes() == (trained / "model.safetensors").read_bytes()


@pytest.mark.parametrize("fused", [False, True])
def test_a_faster_precision_follows_the_models_training(trained, native_bf16, fused):
    pipe = toy.extractor(AutoModel.from_pretrained(trained), device="cpu")
    before = pipe(TEXTS)
    optimizer = torch.optim.AdamW(pipe.model.parameters(), 0.01, fused=fused)
    pipe.model(**toy.batch_of(pipe.model, toy.english_rows(8))[1]).loss.backward()
    optimizer.step()
    assert before != pipe(TEXTS) == toy.extractor(pipe.model, device="cpu")(TEXTS)


def test_a_cpu_meets_few_sizes_of_table_in_bf16(trained_rtf, native_bf16):
    pipe, sides = toy.extractor(str(trained_rtf), device="cpu"), set()
    pipe.engine(pipe.model).convolution.register_forward_hook(lambda _, inputs, table: sides.add(table.shape[1]))
    for words in range(1, 13):
        pipe("the " * words)
    assert sides == {4, 8, 12}


needs_packing = pytest.mark.skipif(
    not (torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()),
    reason="oneDNN has no bf16 on this CPU",
)


@needs_packing
@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("shape", [(40,), (0, 40), (3, 0, 40), (1, 40), (300, 40), (2, 3, 5, 40)])
def test_a_packed_layer_is_the_same_layer(bias, shape):
    torch.manual_seed(0)
    plain = torch.nn.Linear(40, 7, bias).bfloat16().requires_grad_(False)
    plain.register_forward_hook(lambda layer, inputs, output: -output)
    PackedLinear.convert(packed := copy.deepcopy(plain))
    inputs = torch.randn(*shape, 2).bfloat16()[..., 0]
    torch.testing.assert_close(packed(inputs), plain(inputs), atol=0.02, rtol=0)
    assert packed.weight.equal(plain.weight)


@needs_packing
def test_the_bf16_copy_of_any_encoder_is_packed_and_the_model_is_not(encoder):
    model = toy.new_model(encoder)
    fast, ids = TorchEngine(torch.bfloat16)(model), torch.arange(5, 25).view(2, 10)
    assert PackedLinear in {*map(type, fast.encoder.modules())} - {*map(type, model.modules())}
    with torch.no_grad():
        torch.testing.assert_close(fast.encoder(ids)[0].float(), model.encoder(ids)[0], atol=0.1, rtol=0)


@needs_packing
@pytest.mark.skipif(torch.accelerator.is_available(), reason="a command would use the accelerator")
def test_a_command_packs_its_one_set_of_bf16_weights(trained):
    pipe = load_pipeline(argparse.Namespace(model=str(trained), precision="bf16", onnx=None))
    assert pipe.engine(pipe.model) is pipe.model and PackedLinear in map(type, pipe.model.modules())
    assert agreement(pipe(TEXTS), toy.extractor(str(trained), dtype="float32")(TEXTS)) > 0.97


def test_a_command_keeps_few_kernels_unless_the_user_says_otherwise(monkeypatch):
    monkeypatch.delenv("ONEDNN_PRIMITIVE_CACHE_CAPACITY", raising=False)
    monkeypatch.setenv("LRU_CACHE_CAPACITY", "7")
    load_pipeline(argparse.Namespace(model=str(toy.CHECKPOINTS / "rtf-v2"), precision=None, onnx=None))
    assert (os.environ["ONEDNN_PRIMITIVE_CACHE_CAPACITY"], os.environ["LRU_CACHE_CAPACITY"]) == ("128", "7")


@pytest.mark.parametrize("keep_overlaps", [True, False])
def test_an_onnx_export_gives_the_models_triples_at_any_size_and_threshold(trained_rtf, tmp_path, keep_overlaps):
    pipe = toy.extractor(AutoModel.from_pretrained(trained_rtf, keep_overlaps=keep_overlaps), dtype="float32")
    hf_rtf.export_onnx(pipe.model, tmp_path / "model.onnx")
    exported = toy.extractor(copy.deepcopy(pipe.model), onnx=tmp_path / "model.onnx")
    exported.model.forward = None
    for texts in (TEXTS, ["Ivo"], ["", " ".join(TEXTS)], ["the day was long."]):
        for threshold in (None, 0.01, 0.99, 1):
            for ours, theirs in zip(
                exported(texts, threshold=threshold), pipe(texts, threshold=threshold), strict=True
            ):
                assert toy.located(ours) == toy.located(theirs)
                assert [t["score"] for t in ours] == pytest.approx([t["score"] for t in theirs], abs=1e-4)
    assert str(toy.ROOT).encode() not in (tmp_path / "model.onnx").read_bytes()
    pipe.model.config.keep_overlaps = not keep_overlaps
    for other in (str(toy.CHECKPOINTS / "rtf-v2"), pipe.model):
        with pytest.raises(ValueError, match="not exported from this model"):
            toy.extractor(other, onnx=tmp_path / "model.onnx")


def test_an_int8_export_agrees_with_the_model_and_ignores_batch_mates(trained_rtf, tmp_path, command):
    rows, file = toy.write_jsonl(tmp_path / "rows.jsonl", toy.english_rows(200)), tmp_path / "int8.onnx"
    command("export", "--model", trained_rtf, "--int8", rows, "--output", file)
    assert sum(node.op_type == "MatMulIntegerToFloat" for node in onnx.load(file).graph.node) == 12
    exported = toy.extractor(str(trained_rtf), onnx=file)
    assert agreement(exported(TEXTS), toy.extractor(str(trained_rtf))(TEXTS)) > 0.97
    assert pickle.loads(pickle.dumps(exported))(TEXTS) == exported(TEXTS)
    assert [toy.located(exported(text)) for text in TEXTS] == list(map(toy.located, exported(TEXTS)))
    assert '"Quell"' in command("extract", "--model", trained_rtf, "--onnx", file, "--text", "Ivo runs Quell.").out
    assert "exists" in command("export", "--model", trained_rtf, "--output", file, status=1).err


def test_what_cannot_be_exported_or_run_is_named(tmp_path, command):
    rtf, output = ["--model", toy.CHECKPOINTS / "rtf-v2"], ["--output", tmp_path / "a.onnx"]
    (text := tmp_path / "a.txt").write_text("Ivo founded Quell.")
    assert "at least 1000 word pieces" in command("export", *rtf, *output, "--int8", text, status=1).err
    assert "Only an RTF model" in command("export", "--model", toy.CHECKPOINTS / "pointer-v2", *output, status=1).err
    for file in (text, tmp_path / "missing.onnx"):
        assert "not an ONNX file" in command("extract", *rtf, "--onnx", file, "--text", "a", status=1).err


needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@needs_cuda
def test_cuda_gives_the_cpus_triples(trained):
    on_cpu, on_gpu = (toy.extractor(str(trained), device=device, dtype="float32")(TEXTS) for device in ("cpu", "cuda"))
    assert list(map(toy.located, on_gpu)) == list(map(toy.located, on_cpu))


@needs_cuda
def test_cuda_runs_in_half_precision_by_default(trained):
    pipe = toy.extractor(str(trained), device="cuda")
    assert pipe.engine(pipe.model).dtype in (torch.bfloat16, torch.float16)
    assert agreement(pipe(TEXTS), toy.extractor(str(trained), device="cpu")(TEXTS)) > 0.97


@needs_cuda
def test_cuda_waits_for_the_host_by_the_batch_and_not_by_the_text(trained):
    def waits(copies):
        with pytest.warns(UserWarning, match="synchroniz") as caught:
            torch.cuda.set_sync_debug_mode("warn")
            try:
                pipe(["Ivo founded Quell."] * copies)
            finally:
                torch.cuda.set_sync_debug_mode("default")
        return len(caught)

    pipe = toy.extractor(str(trained), device="cuda")
    pipe(TEXTS)
    assert waits(200) < waits(2) + 20


@needs_cuda
def test_cuda_attention_does_not_plan_for_each_shape(trained):
    pipe, enabled = toy.extractor(str(trained), device="cuda"), []
    encoder = pipe.engine(pipe.model).encoder
    encoder.register_forward_hook(lambda *_: enabled.append(torch.backends.cuda.cudnn_sdp_enabled()))
    pipe(TEXTS[0])
    assert enabled == [False] and torch.backends.cuda.cudnn_sdp_enabled()


@needs_cuda
def test_cuda_gradients_are_the_same_with_checkpointing():
    model = hf_rtf.RTFForTripleExtraction.from_pretrained(hf_rtf.BUILT_IN_MODEL).cuda().train()
    row = toy.english_rows(1)[0]
    model.add_relations(triple["relation"] for triple in row["triples"])
    model.config.update({"rename_rate": 0.0, "swap_rate": 0.0, "join_rate": 0.0})
    batch = hf_rtf.ExtractionCollator(model.tokenizer)(list(hf_rtf.prepare_splits(model, train=[row])["train"]))

    def gradient():
        model.zero_grad()
        with torch.autocast("cuda", torch.bfloat16):
            loss = model(**{name: part.cuda() for name, part in batch.items()}).loss
        loss.backward()
        return model.encoder.get_input_embeddings().weight.grad.flatten()

    plain = gradient()
    model.gradient_checkpointing_enable()
    assert torch.cosine_similarity(plain, gradient(), 0) > 0.99
