import pytest
import torch
import transformers

import hf_rtf
from hf_rtf.models.configuration_base import NO_AUGMENTATION
from hf_rtf.training.batching import LengthSampler
from hf_rtf.training.trainer import last_complete_checkpoint

from .. import toy


def stock_trainer(model, splits, folder, **arguments):
    return transformers.Trainer(
        model,
        transformers.TrainingArguments(str(folder), use_cpu=True, disable_tqdm=True, report_to="none", **arguments),
        data_collator=hf_rtf.ExtractionCollator(model.tokenizer),
        compute_metrics=hf_rtf.compute_metrics,
        train_dataset=splits["train"],
        eval_dataset=splits.get("validation"),
    )


def test_each_encoder_learns_from_spaced_punctuation_and_reads_plain_text(encoder, architecture, tmp_path):
    rows = toy.english_rows(24)
    model = toy.new_model(encoder, architecture=architecture, **NO_AUGMENTATION)
    toy.fit(model, [row | {"text": row["text"].replace(".", " .").replace(",", " ,")} for row in rows], tmp_path)
    assert toy.f1(model, rows) == 1


def test_chinese(bert, architecture, tmp_path):
    model = toy.new_model(bert, architecture=architecture, relations=["创办"])
    toy.fit(model, toy.chinese_rows(), tmp_path)
    assert toy.f1(model, toy.chinese_rows()) == 1
    assert toy.located(toy.extractor(model)("林舟创办了青禾科技。唐雨创办了远山。")) == [
        ([0, 2], "创办", [5, 9]),
        ([10, 12], "创办", [15, 17]),
    ]


def test_entities_that_end_inside_a_word(bert, architecture, tmp_path):
    rows = [
        {"text": f"{firm}s {name}.", "triples": [[name, "runs", firm]]} for firm in toy.FIRMS for name in toy.PEOPLE
    ]
    model = toy.new_model(bert, architecture=architecture)
    toy.fit(model, rows, tmp_path)
    assert toy.f1(model, rows) == 1


def test_facts_across_sentences(bert, architecture, tmp_path):
    rows = [
        {"text": f"{name} lives in Dorn. Later he founded {firm}.", "triples": [[name, "founded", firm]]}
        for firm in toy.FIRMS
        for name in toy.PEOPLE
    ]
    model = toy.new_model(bert, architecture=architecture)
    toy.fit(model, rows, tmp_path)
    assert toy.f1(model, rows) == 1
    assert toy.extractor(model)(rows[0]["text"], window_sentences=1) != toy.extractor(model)(rows[0]["text"])


def test_stock_trainer_best_model_reload_predict_and_pipeline_all_agree(bert, architecture, tmp_path):
    model = toy.new_model(bert, architecture=architecture)
    dev, test = toy.english_rows(30, seed=1), toy.english_rows(30, seed=2)
    test.append({"text": " ".join(row["text"] for row in dev), "triples": [t for row in dev for t in row["triples"]]})
    splits = hf_rtf.prepare_splits(model, train=toy.english_rows(60), validation=dev, test=test)
    trainer = stock_trainer(
        model,
        splits,
        tmp_path / "run",
        max_steps=240,
        learning_rate=1e-2,
        train_sampling_strategy="group_by_length",  # reorders evaluation too
        eval_strategy="steps",
        eval_steps=80,
        save_steps=80,
        load_best_model_at_end=True,
        metric_for_best_model="f1",
    )
    trainer.train()
    trainer.save_model(tmp_path / "best")
    loaded, info = transformers.AutoModel.from_pretrained(tmp_path / "best", output_loading_info=True)
    assert not any(info.values())
    assert toy.f1(loaded, dev) == trainer.state.best_metric == trainer.evaluate()["eval_f1"] > 0.3
    assert toy.f1(loaded, test) == stock_trainer(loaded, splits, tmp_path).predict(splits["test"]).metrics["test_f1"]


def test_gradient_accumulation_equals_a_larger_batch(bert, tmp_path):
    def step(**arguments):
        model = toy.new_model(bert, **NO_AUGMENTATION)
        for module in model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0
        splits = hf_rtf.prepare_splits(model, train=toy.english_rows(8))
        before = model.shared.bias.detach().clone()
        options = {"max_steps": 1, "optim": "sgd", "learning_rate": 0.1, "max_grad_norm": 0}
        stock_trainer(model, splits, tmp_path, **options, **arguments).train()
        return (model.shared.bias.detach() - before).tolist()

    whole = step(per_device_train_batch_size=8)
    assert step(per_device_train_batch_size=2, gradient_accumulation_steps=4) == pytest.approx(whole, rel=1e-3)
    assert any(whole)


def test_of_checkpoints_that_tie_on_dev_the_last_is_kept(bert, tmp_path):
    rows = toy.english_rows(8)
    trainer = toy.fit(toy.new_model(bert), rows, tmp_path, steps=3, dev=rows, eval_steps=1, save_steps=1)
    assert [entry["eval_f1"] for entry in trainer.state.log_history if "eval_f1" in entry] == [0, 0, 0]
    assert trainer.state.best_model_checkpoint.endswith("checkpoint-3")


@pytest.mark.parametrize("residual", [True, False])
def test_mixed_precision_computes_in_bf16_and_keeps_fp32_weights(bert, tmp_path, residual):
    model, seen = toy.new_model(bert, use_relation_residual=residual), set()
    model.pair.register_forward_hook(lambda _, __, output: seen.add(output.dtype))
    rows = toy.english_rows(8)
    trainer = toy.fit(model, rows, tmp_path, steps=120, dev=rows, precision="bf16")
    assert seen == {torch.bfloat16} and model.dtype == torch.float32
    assert trainer.state.best_metric > 0.9


@pytest.mark.parametrize(("precision", "attention"), [("bf16", "eager"), ("fp32", "sdpa")])
def test_a_cpu_trains_with_the_faster_attention_which_is_not_saved(bert, tmp_path, precision, attention):
    model = toy.new_model(bert)
    toy.fit(model, toy.english_rows(8), tmp_path, steps=1, precision=precision, use_cpu=True).save_model()
    assert model.encoder.config._attn_implementation == attention
    assert type(model).from_pretrained(tmp_path).encoder.config._attn_implementation == "sdpa"


def test_the_head_learns_faster_than_the_encoder(bert, tmp_path):
    model = toy.new_model(bert)
    optimizer = toy.fit(model, toy.english_rows(8), tmp_path, steps=1).optimizer
    rates = {id(p): group["initial_lr"] for group in optimizer.param_groups for p in group["params"]}
    assert len(rates) == len(list(model.parameters()))
    assert (rates[id(model.encoder.embeddings.word_embeddings.weight)], rates[id(model.pair.weight)]) == (2e-3, 2e-2)


@pytest.mark.parametrize(
    ("shift", "settings", "texts", "expected"),
    [(0, {}, 200, 0.2), (4, {}, 200, 0.65), (0, {}, 50, 0.5), (0, {"tune_threshold": False}, 200, 0.5)],
)
def test_the_threshold_is_the_lowest_that_does_well_on_dev(trained_rtf, tmp_path, shift, settings, texts, expected):
    model = transformers.AutoModel.from_pretrained(trained_rtf, **settings)
    model.shared.bias.data[0] -= 2 * shift  # too eager
    dev = toy.english_rows(texts, seed=3)
    toy.fit(model, dev[:8], tmp_path, steps=1, dev=dev, learning_rate=0.0)
    assert model.config.threshold == expected
    assert model.config.scores["dev"]["f1"] == toy.f1(model, dev)


def test_a_given_threshold_is_not_tuned(bert):
    assert toy.new_model(bert).config.tune_threshold
    assert not toy.new_model(bert, threshold=0.8).config.tune_threshold


def test_old_scores_do_not_describe_new_weights(trained, tmp_path):
    model = transformers.AutoModel.from_pretrained(trained)
    assert model.config.scores["dev"]["f1"] > 0.9
    toy.fit(model, toy.english_rows(8), tmp_path, steps=1)
    assert model.config.scores is None


def test_the_sampler_gives_every_window_in_batches_of_like_length():
    lengths = [10 * (i % 5) for i in range(100)] + [99]
    sampler = LengthSampler(lengths, batch_size=4, seed=0)
    first = list(sampler)
    assert sorted(first) == list(range(101)) and first == list(sampler)
    assert all(len({lengths[i] for i in first[start : start + 4]}) == 1 for start in range(0, 101, 4))
    sampler.set_epoch(1)
    assert list(sampler) != first


def test_a_checkpoint_cut_short_is_passed_over(tmp_path):
    for step, state in {9: '{"global_step": 9}', 10: '{"global_step": 10}', 20: '{"glob', 30: None}.items():
        (tmp_path / f"checkpoint-{step}").mkdir()
        if state:
            (tmp_path / f"checkpoint-{step}" / "trainer_state.json").write_text(state)
    assert last_complete_checkpoint(tmp_path) == str(tmp_path / "checkpoint-10")
