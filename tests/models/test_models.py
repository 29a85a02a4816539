"""What holds for every model."""

import json
from functools import partial

import pytest
import torch
import transformers

import hf_rtf

from .. import toy
from ..toy import batch_of

FAMILIES = ["bert", "distilbert", "roberta", "modernbert", "albert", "deberta-v2", "electra", "mpnet"]


@pytest.fixture
def noisy(architecture):
    """Makes an untrained model that finds something."""
    return partial(toy.noisy_model, loss_cells=5) if architecture == "rtf" else toy.noisy_pointer


@pytest.mark.parametrize("family", FAMILIES)
def test_padding_changes_nothing_on_a_freshly_built_model(encoders, family, noisy):
    model = noisy(encoders(family))
    texts = [
        "Ivo and Mara founded Quell and Brixo.",
        "Ana de la Roca and Mara founded North Fen Mills and Brixo in the long grey rain.",
    ]
    pipe = toy.extractor(model)
    alone = [pipe(text) for text in texts]
    assert all(alone)
    for together in (pipe(texts), pipe(texts[::-1])[::-1]):
        for got, expected in zip(together, alone, strict=True):
            assert toy.located(got) == toy.located(expected)
            assert [t["score"] for t in got] == pytest.approx([t["score"] for t in expected], abs=1e-4)


def test_a_windows_loss_does_not_depend_on_its_batch_mates(bert, noisy):
    model = noisy(bert)
    windows, batch = batch_of(model, toy.english_rows(10))
    alone = [model(**hf_rtf.ExtractionCollator(model.tokenizer)([window])).loss.item() for window in windows]
    assert model(**batch).loss.item() == pytest.approx(sum(alone) / len(alone), rel=1e-4)


def test_a_batch_without_triples_has_a_finite_loss(bert, architecture):
    model = toy.new_model(bert, architecture=architecture).train()
    windows, batch = batch_of(model, [{"text": "rain fell.", "triples": []}, {"text": "", "triples": []}])
    assert len(windows) == 2
    loss = model(**batch).loss
    assert 0 < loss.item() < 10
    loss.backward()
    assert all(p.grad is not None and p.grad.isfinite().all() for p in model.parameters())


def test_from_encoder_keeps_the_pretrained_weights_and_starts_silent(encoder, architecture):
    model = toy.new_model(encoder, architecture=architecture)
    pretrained = transformers.AutoModel.from_pretrained(encoder).state_dict()
    assert all(torch.equal(weight, pretrained[name]) for name, weight in model.encoder.state_dict().items())
    assert model.config.encoder_config.hidden_size == 48
    assert toy.extractor(model)("Ivo founded Quell.") == []


@pytest.mark.parametrize("family", FAMILIES)
def test_saving_and_loading_changes_nothing(encoders, family, noisy, tmp_path):
    model = noisy(encoders(family))
    model.save_pretrained(tmp_path)
    loaded, info = transformers.AutoModel.from_pretrained(tmp_path, output_loading_info=True)
    assert type(loaded) is type(model)
    assert not any(info.values())
    text = "Ivo and Mara founded Quell and Brixo."
    assert toy.extractor(loaded)(text) == toy.extractor(model)(text) != []


def test_no_local_path_is_saved(bert, architecture, tmp_path):
    toy.new_model(bert, architecture=architecture).save_pretrained(tmp_path / "first")
    transformers.AutoModel.from_pretrained(tmp_path / "first").save_pretrained(tmp_path / "second")
    for path in (tmp_path / "second").iterdir():
        assert str(tmp_path.parent).encode() not in path.read_bytes(), path.name


def test_a_left_to_right_model_is_refused(tmp_path):
    transformers.GPT2Model(transformers.GPT2Config(n_layer=1, n_embd=8, n_head=1, vocab_size=8)).save_pretrained(
        tmp_path
    )
    with pytest.raises(ValueError, match="not a bidirectional encoder"):
        toy.new_model(tmp_path)


@pytest.mark.parametrize("name", ["rtf-v1", "rtf-v2", "pointer-v2"])
def test_a_released_checkpoint_opens_whole_and_again_once_saved(name, tmp_path):
    released = toy.CHECKPOINTS / name
    for folder in (released, tmp_path):
        model, info = transformers.AutoModel.from_pretrained(folder, output_loading_info=True)
        assert not any(info.values())
        for text, expected in json.loads((released / "expected.json").read_text()).items():
            assert toy.extractor(model)(text) == [t | {"score": pytest.approx(t["score"], abs=1e-4)} for t in expected]
        model.save_pretrained(tmp_path)
