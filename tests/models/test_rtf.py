import json
from pathlib import Path

import pytest
import torch
import transformers
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode

import hf_rtf
from hf_rtf.models.modeling_rtf import ENTITY_SLACK, MAX_TAGS
from hf_rtf.models.regions import tag_regions

from .. import toy
from .dense import algorithm_1, dense_logits, dense_tags

VARIANTS = [
    {},
    {"use_convolution": False},
    {"use_relation_residual": False},
    {"use_convolution": False, "use_relation_residual": False},
    {"exclusive_tags": True, "use_entity_check": False, "max_distance": 0, "product_heads": 0, "use_cell_veto": False},
    {"unit": "piece", "max_distance": 3},
]


def batch_of(model, rows):
    windows = hf_rtf.prepare_splits(model, train=rows)["train"].to_list()
    return windows, hf_rtf.ExtractionCollator(model.tokenizer)(windows)


@pytest.mark.parametrize("settings", VARIANTS, ids=str)
@torch.no_grad()
def test_the_fast_form_gives_the_dense_forms_triples(bert, settings):
    model = toy.noisy_model(bert, **settings)
    windows, batch = batch_of(model, toy.english_rows(40))
    compared = 0
    for window, regions in zip(windows, model(**batch).regions.tolist(), strict=True):
        logits, entities = dense_logits(model, window["input_ids"], window["unit_ids"])
        tags = dense_tags(logits, model.config.exclusive_tags)
        expected = algorithm_1(tags, None if entities is None else (entities > -ENTITY_SLACK).tolist())
        assert len(tags) < MAX_TAGS
        assert sorted(tuple(region) for region in regions if region[0] >= 0) == sorted(expected)
        compared += len(expected)
    assert compared > 50


@pytest.mark.parametrize("settings", VARIANTS, ids=str)
def test_over_all_cells_the_loss_is_the_dense_cross_entropy(bert, settings):
    model = toy.noisy_model(bert, loss_cells=None, gold_weight=2.0, **settings)
    windows, batch = batch_of(model, toy.english_rows(12))
    expected = 0
    for window, tags in zip(windows, tag_regions(batch["labels"]), strict=True):
        logits, entities = dense_logits(model, window["input_ids"], window["unit_ids"])
        if entities is not None:
            spans = {tuple(label[side : side + 2]) for label in window["labels"] for side in (1, 3)}
            for i, j in torch.triu_indices(*entities.shape).T.tolist():
                expected -= functional.logsigmoid(entities[i, j] * (1 if (i, j) in spans else -1))
        gold = torch.zeros_like(logits[..., 1:])
        relation, row, column, kind = tags[tags[:, 0] >= 0].T
        gold[row, column, relation, kind] = 1
        if model.config.exclusive_tags:
            expected += functional.cross_entropy(
                logits.flatten(0, 2),
                (gold @ torch.tensor([1.0, 2, 3])).long().flatten(),
                torch.tensor([1.0, 2, 2, 2]),
                reduction="sum",
            )
        else:
            expected += functional.binary_cross_entropy_with_logits(
                logits[..., 1:] - logits[..., :1], gold, pos_weight=torch.tensor(2.0), reduction="sum"
            )
    loss = model(**batch).loss
    assert loss.item() == pytest.approx(expected.item() / len(windows), rel=1e-4)
    loss.backward()
    assert all(p.grad is not None and p.grad.isfinite().all() for p in model.parameters())


@pytest.mark.parametrize("residual", [True, False])
def test_inference_makes_no_tensor_of_length_by_length_by_relations(bert, residual):
    sizes = []

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            result = function(*args, **(kwargs or {}))
            sizes.append(result.numel() if isinstance(result, torch.Tensor) else 0)
            return result

    model = toy.noisy_model(bert, tagged=1, relations=[f"r{i}" for i in range(500)], use_relation_residual=residual)
    with Watch():
        toy.extractor(model)("day " * 120)
    assert 120 * 120 < max(sizes) < 120 * 120 * 500 / 4


FAMILIES = ["bert", "distilbert", "roberta", "modernbert", "albert", "deberta-v2", "electra", "mpnet"]


@pytest.mark.parametrize("family", FAMILIES)
def test_padding_changes_nothing_on_a_freshly_built_model(encoders, family):
    model = toy.noisy_model(encoders(family))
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


def test_a_windows_loss_does_not_depend_on_its_batch_mates(bert):
    model = toy.noisy_model(bert, loss_cells=5)
    windows, batch = batch_of(model, toy.english_rows(10))
    alone = [model(**hf_rtf.ExtractionCollator(model.tokenizer)([window])).loss.item() for window in windows]
    assert model(**batch).loss.item() == pytest.approx(sum(alone) / len(alone), rel=1e-4)


def test_a_batch_without_triples_has_a_finite_loss(bert):
    model = toy.new_model(bert).train()
    windows, batch = batch_of(model, [{"text": "rain fell.", "triples": []}, {"text": "", "triples": []}])
    assert len(windows) == 2
    assert 0 < model(**batch).loss.item() < 10


def test_from_encoder_keeps_the_pretrained_weights_and_starts_silent(encoder):
    model = toy.new_model(encoder)
    pretrained = transformers.AutoModel.from_pretrained(encoder).state_dict()
    assert all(torch.equal(weight, pretrained[name]) for name, weight in model.encoder.state_dict().items())
    assert model.config.encoder_config.hidden_size == 48
    assert toy.extractor(model)("Ivo founded Quell.") == []


@pytest.mark.parametrize("family", FAMILIES)
def test_saving_and_loading_changes_nothing(encoders, family, tmp_path):
    model = toy.noisy_model(encoders(family))
    model.save_pretrained(tmp_path)
    loaded, info = transformers.AutoModel.from_pretrained(tmp_path, output_loading_info=True)
    assert type(loaded) is hf_rtf.RTFForTripleExtraction
    assert not any(info.values())
    text = "Ivo and Mara founded Quell and Brixo."
    assert toy.extractor(loaded)(text) == toy.extractor(model)(text) != []


def test_no_local_path_is_saved(bert, tmp_path):
    toy.new_model(bert).save_pretrained(tmp_path / "first")
    transformers.AutoModel.from_pretrained(tmp_path / "first").save_pretrained(tmp_path / "second")
    for path in (tmp_path / "second").iterdir():
        assert str(tmp_path.parent).encode() not in path.read_bytes(), path.name


@pytest.mark.parametrize("residual", [True, False])
def test_added_relations_leave_the_old_ones_as_they_were(bert, residual, tmp_path):
    model = toy.noisy_model(bert, use_relation_residual=residual)
    text = "Ivo and Mara founded Quell and Brixo."
    before = toy.located(toy.extractor(model)(text))
    model.add_relations(["runs", "owns", "owns"])
    model.save_pretrained(tmp_path)
    pipe = toy.extractor(str(tmp_path))
    assert pipe.model.config.relations == [*toy.RELATIONS, "owns"]
    assert toy.located(pipe(text)) == before != []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"relations": []}, "at least one relation"),
        ({"relations": ["a", "a"]}, "'a' more than once"),
        ({"relations": "founded"}, "list of names"),
        ({"unit": "letter"}, "'word' or 'piece'"),
        ({"rename_rate": 30.0}, "from 0 to 1"),
        ({"preset": "best"}, "default, paper"),
        ({"tabel_size": 8}, "no setting called 'tabel_size'"),
        ({"format_version": 99}, "Upgrade hf-rtf"),
    ],
)
def test_bad_settings_are_refused(bert, settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        toy.new_model(bert, **settings)


def test_a_left_to_right_model_is_refused(tmp_path):
    transformers.GPT2Model(transformers.GPT2Config(n_layer=1, n_embd=8, n_head=1, vocab_size=8)).save_pretrained(
        tmp_path
    )
    with pytest.raises(ValueError, match="not a bidirectional encoder"):
        toy.new_model(tmp_path)


@pytest.mark.parametrize("name", ["rtf-v1", "rtf-v2"])
def test_a_released_checkpoint_opens_whole_and_again_once_saved(name, tmp_path):
    released = Path(__file__).parent / "checkpoints" / name
    for folder in (released, tmp_path):
        model, info = transformers.AutoModel.from_pretrained(folder, output_loading_info=True)
        assert not any(info.values())
        for text, expected in json.loads((released / "expected.json").read_text()).items():
            assert toy.extractor(model)(text) == [t | {"score": pytest.approx(t["score"], abs=1e-4)} for t in expected]
        model.save_pretrained(tmp_path)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_gives_the_cpus_triples(trained):
    texts = [row["text"] for row in toy.english_rows(50, seed=5)]
    on_cpu, on_gpu = (toy.extractor(str(trained), device=device)(texts) for device in ("cpu", "cuda"))
    assert list(map(toy.located, on_gpu)) == list(map(toy.located, on_cpu))
