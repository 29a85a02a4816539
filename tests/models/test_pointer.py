import json
import random

import pytest
import torch
import transformers
from torch.nn import functional

import hf_rtf
from benchmarks.shared_entities import invented_names, sentences
from hf_rtf.models.configuration_base import NO_AUGMENTATION
from hf_rtf.models.entities import MAX_ENTITIES, best_entities, tag_entities
from hf_rtf.models.locating import argument_key, locate_records
from hf_rtf.models.modeling_pointer import MAX_ARGUMENTS
from hf_rtf.models.paths import MAX_PATHS, MAX_STEPS, Pointer
from hf_rtf.models.recurrent import BiLSTM

from .. import toy
from ..toy import record

SHAPES = {
    "Ivo became CFO and Mara became CTO on 3 May.": [
        record("hire", person="Ivo", post="CFO", date="3 May"),
        record("hire", person="Mara", post="CTO", date="3 May"),
    ],
    "Orla runs Tarn and Quell and Brixo.": [record("runs", person="Orla", firm=["Tarn", "Quell", "Brixo"])],
    "Lena founded Quell, and Tarn.": [  # one record is a prefix of the other
        record("runs", person="Lena", firm="Quell"),
        record("runs", person="Lena", firm=["Quell", "Tarn"]),
    ],
    "Halden runs on.": [record("runs", person="Halden", firm="Halden")],
    "North Fen Mills is quiet.": [record("runs", firm="North Fen Mills"), record("runs", firm="Fen")],
    "Tomas Reed was CFO.": [record("hire", person="Tomas Reed", post="CFO"), record("runs", firm="Reed")],
    "rain fell on Mara.": [],
}


def spelled(records):
    return sorted((r["type"], sorted((a["role"], a["text"]) for a in r["arguments"])) for r in records)


def fitted(encoder, rows, folder, steps, **settings):
    model = toy.new_model(encoder, architecture="pointer", schema=hf_rtf.record_schema(rows), **settings)
    toy.fit(model, rows, folder, steps=steps)
    return toy.extractor(model)


@pytest.fixture(scope="module")
def shapes(bert, tmp_path_factory):
    rows = [{"text": text, "records": records} for text, records in SHAPES.items()]
    return fitted(bert, rows, tmp_path_factory.mktemp("shapes"), 200, **NO_AUGMENTATION)


def test_records_share_entities_repeat_and_lack_roles_nest_and_overlap(shapes):
    assert list(map(spelled, shapes(list(SHAPES)))) == list(map(spelled, SHAPES.values()))


def test_the_output_is_plain_json_that_can_be_trained_on(shapes):
    text = "Ivo became CFO and Mara became CTO on 3 May."
    first, _ = result = shapes(text)
    assert 0.5 < first["score"] <= 1
    assert first == {
        "type": "hire",
        "score": first["score"],
        "arguments": [
            {"role": "person", "text": "Ivo", "span": [0, 3]},
            {"role": "post", "text": "CFO", "span": [11, 14]},
            {"role": "date", "text": "3 May", "span": [38, 43]},
        ],
    }
    assert json.loads(json.dumps(result)) == result
    again, gold = (toy.batch_of(shapes.model, [{"text": text, "records": r}])[1] for r in (result, SHAPES[text]))
    assert torch.equal(again["labels"], gold["labels"])


def test_generated_sentences_teach_records_of_unseen_names(encoders, tmp_path):
    names = invented_names(120)
    pipe = fitted(encoders("distilbert"), list(sentences(300, names[:60])), tmp_path, 400, entity_size=48)
    test = list(sentences(100, names[60:], seed=1))
    assert hf_rtf.record_f1(pipe([row["text"] for row in test]), [row["records"] for row in test], "span")["f1"] > 0.85


@pytest.mark.parametrize("seed", range(5))
def test_tagged_entities_come_back_and_no_others_unless_they_overlap_in_one_slot(seed):
    rng = random.Random(seed)
    spans = [sorted(rng.choices(range(start, start + 4), k=2)) for start in rng.choices([0, 4, 8], k=9)]
    entities = {(rng.randrange(2), rng.randrange(3), *span) for span in spans}
    apart = {(e[0], e[1], e[2] // 4): e for e in entities}.values()

    def decoded(entities):
        tags = tag_entities(torch.tensor(list(entities)), (2, 12, 3, 3))
        found, scores = best_entities(tags * 2.0 - 1, 0)
        return set(map(tuple, found[scores > 0].tolist()))

    assert decoded(entities) >= entities and decoded(apart) == set(apart)


def test_the_recurrent_layer_is_torchs_on_unpadded_sequences():
    ours, theirs = BiLSTM(4, 6), torch.nn.LSTM(4, 3, batch_first=True, bidirectional=True)
    reverse = {f"{name}_reverse": weight for name, weight in ours.backward.state_dict().items()}
    theirs.load_state_dict(ours.onward.state_dict() | reverse)
    sequences, lengths = torch.randn(3, 5, 4), [5, 1, 3]
    for row, sequence, length in zip(ours(sequences, torch.tensor(lengths)), sequences, lengths, strict=True):
        torch.testing.assert_close(row[:length], theirs(sequence[:length])[0])


@pytest.fixture
def pointer():
    """A random pointer, two sequences of 5 and 3 entities, and a function that walks one path alone."""
    torch.manual_seed(1)
    pointer, counts = Pointer(8), [5, 3]
    pointer.score.weight.data *= 8
    sequence, place = torch.tensor([(i, place) for i, count in enumerate(counts) for place in range(count)]).T
    entities = torch.stack([sequence, place % 2, place, place], -1)
    vectors = torch.randn(len(place), 8)

    def logits(index, path):
        own = sequence == index
        alone = pointer.sequences(vectors[own], entities[own], sequence[own] * 0, place[own])
        paths = pointer._start(alone)
        for step in path:
            paths = paths.extended(torch.tensor([0]), torch.tensor([step]), pointer._step(alone, paths)[1])
        return pointer._step(alone, paths)[0][0]

    pointer.score.bias.data -= logits(0, ())[:-1].mean().item()  # so that about half of the steps pass
    return pointer, pointer.sequences(vectors, entities, sequence, place), logits


def test_the_loss_is_the_cross_entropy_at_each_node_of_the_trie(pointer):
    pointer, sequences, logits = pointer
    trie = {(0, ()): [0, 1], (0, (0,)): [2], (0, (0, 2)): [4, 5], (0, (0, 2, 4)): [5], (0, (1,)): [5], (1, ()): []}
    expected = 0
    for node, following in trie.items():
        scores = logits(*node)
        gold = torch.isin(torch.arange(len(scores)), torch.tensor(following)).float()
        possible = scores.isfinite()
        expected += functional.binary_cross_entropy_with_logits(scores[possible], gold[possible], reduction="sum")
    places = torch.tensor([[0, 2, 5, 5], [0, 2, 4, 5], [1, 5, 5, 5]])
    torch.testing.assert_close(pointer.loss(sequences, torch.tensor([0, 0, 0]), places, torch.ones(2).bool()), expected)


@pytest.mark.parametrize("threshold", [0.3, 0.5])
@torch.no_grad()
def test_paths_that_advance_together_end_as_they_would_alone(pointer, threshold):
    pointer, sequences, logits = pointer

    def records(index, path):
        chances = logits(index, path).sigmoid()
        for place in range(len(chances)):
            if chances[place] >= threshold or (path and place == chances.argmax()):
                yield from [(index, path)] if place == len(chances) - 1 else records(index, (*path, place))

    sequence, taken, scores = pointer.decode(sequences, threshold)
    found = [(i, tuple(row.nonzero()[:, 0].tolist())) for i, row in zip(sequence.tolist(), taken, strict=True)]
    assert sorted(found) == sorted([*records(0, ()), *records(1, ())])
    assert len(found) > 3 and scores.min() >= threshold


def test_a_model_that_takes_every_step_does_bounded_work(bert):
    model = toy.noisy_pointer(bert, tag_bias=20, step_bias=5, relations=["only"])
    steps = []
    model.pointer.read.register_forward_hook(lambda _, __, output: steps.append(output.shape[:2]))
    records = toy.extractor(model)("day " * 120)
    assert 0 < sum(len(record["arguments"]) for record in records) <= MAX_ARGUMENTS
    assert len(steps) <= MAX_STEPS + 1 and max(steps) == (MAX_PATHS, MAX_ENTITIES + 1)


def test_a_stricter_threshold_only_removes_records(bert):
    pipe, text = toy.extractor(toy.noisy_pointer(bert)), "Ana de la Roca and Mara founded North Fen Mills and Brixo."
    default = pipe(text)
    middle = sorted({record["score"] for record in default})[1]
    assert [] != pipe(text, threshold=middle) == [record for record in default if record["score"] >= middle] != default


def test_part_of_a_record_at_a_windows_edge_is_no_second_record():
    text, slots = "a b c d e f", [("left", "person")]
    spans = [[(i, i + 1) for i in range(start, start + 8, 2)] for start in (0, 4)]

    def located(*windows):
        found = [[([argument_key(0, not i), u, u], 1.0) for r in w for i, u in enumerate(r)] for w in windows]
        return ["".join(a["text"] for a in r["arguments"]) for r in locate_records(text, spans, found, slots)]

    assert located([[2]], [[0, 3]]) == ["cf"]
    assert located([[2]], [[0], [0, 3]]) == ["c", "cf"]  # the window that sees both says that there are two


def test_added_types_and_roles_leave_the_old_ones_as_they_were(shapes, tmp_path):
    shapes.model.save_pretrained(tmp_path)
    model = transformers.AutoModel.from_pretrained(tmp_path)
    model.add_relations({"buys": ["firm", "buyer"], "hire": ["age", "post"]})
    model.save_pretrained(tmp_path)
    pipe = toy.extractor(str(tmp_path))
    assert pipe.model.config.schema["hire"] == ["age", "date", "person", "post"] and "buys" in pipe.model.config.schema
    assert list(map(spelled, pipe(list(SHAPES)))) == list(map(spelled, SHAPES.values()))
    assert '"buys": ["buyer", "firm"]' in (tmp_path / "README.md").read_text()


def test_an_unknown_role_is_an_early_error_in_train_and_a_miss_in_dev(shapes, tmp_path):
    rows = [{"text": "Halden runs on.", "records": [*SHAPES["Halden runs on."], record("runs", way="on")]}]
    with pytest.raises(ValueError, match=r"row 1 has the role 'way' in 'runs'.*record_schema"):
        hf_rtf.prepare_splits(shapes.model, train=rows)
    trainer = hf_rtf.ExtractionTrainer(shapes.model, transformers.TrainingArguments(tmp_path, use_cpu=True))
    metrics = trainer.evaluate(hf_rtf.prepare_splits(shapes.model, dev=rows)["dev"])
    assert (metrics["eval_precision"], metrics["eval_recall"], metrics["eval_role_f1"]) == (1, 0.5, 0.8)


def test_a_record_past_the_limits_is_reported(bert, caplog):
    words = [f"n{i}" for i in range(MAX_STEPS + 1)]
    model = toy.new_model(bert, architecture="pointer", schema={"list": ["item"]})
    hf_rtf.prepare_splits(model, train=[{"text": " ".join(words), "records": [record("list", item=words)]}])
    assert f"1 of 1 training records pass a limit of {MAX_STEPS} arguments" in caplog.text


@pytest.mark.parametrize("kind", ["rename_rate", "swap_rate"])
def test_augmentation_changes_names_and_leaves_triggers(encoders, kind):
    cases = [(p, verb) for p in toy.PEOPLE for verb in ("founded", "runs")]
    rows = [{"text": f"{p} {verb} it.", "records": [record("act", person=p, trigger=verb)]} for p, verb in cases]
    settings = NO_AUGMENTATION | {kind: 1.0, "schema": hf_rtf.record_schema(rows)}
    model = toy.new_model(encoders("distilbert"), architecture="pointer", **settings).train()
    batch = toy.batch_of(model, rows)[1]
    del batch["raw_labels"]
    varied = [
        tuple(model.tokenizer.decode(ids[(first <= units) & (units <= last)]) for _, first, last in labels)
        for ids, _, units, labels, *_ in zip(*model.augment(**batch), strict=True)
    ]
    assert [verb for _, verb in varied] == [verb for _, verb in cases]
    assert sum(old != new for old, new in zip(cases, varied, strict=True)) >= 4


def test_mixed_precision_learns(bert, tmp_path):
    rows, model = toy.english_rows(8), toy.new_model(bert, architecture="pointer", **NO_AUGMENTATION)
    assert toy.fit(model, rows, tmp_path, steps=120, dev=rows, precision="bf16").state.best_metric > 0.9


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"schema": {}}, "at least one record type"),
        ({"schema": ["hire"]}, "must map each record type"),
        ({"schema": {"hire": "person"}}, "list of role names"),
        ({"schema": {"hire": []}}, "list of role names"),
        ({"entity_size": 50}, "multiple of 8"),
    ],
)
def test_bad_settings_are_refused(bert, settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        toy.new_model(bert, architecture="pointer", **settings)
