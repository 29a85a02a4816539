import pytest
import torch
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode

from hf_rtf.models.modeling_rtf import ENTITY_SLACK, MAX_TAGS
from hf_rtf.models.regions import tag_regions

from .. import toy
from ..toy import batch_of
from .dense import algorithm_1, dense_logits, dense_tags

VARIANTS = [
    {},
    {"use_convolution": False},
    {"use_relation_residual": False},
    {"use_convolution": False, "use_relation_residual": False},
    {"exclusive_tags": True, "use_entity_check": False, "max_distance": 0, "product_heads": 0, "use_cell_veto": False},
    {"unit": "piece", "max_distance": 3},
]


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
