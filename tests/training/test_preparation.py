import logging

import pytest
import torch
from transformers import EvalPrediction

import hf_rtf
from hf_rtf.models.regions import decode_tags, tag_regions
from hf_rtf.models.windows import PADDING, pad

from .. import toy


def labels(model, text, triples):
    return list(hf_rtf.prepare_splits(model, train=[{"text": text, "triples": triples}])["train"]["labels"])


def perfect_scores(model, windows):
    """The scores of a model that predicts exactly the tags of its labels."""
    batch = hf_rtf.ExtractionCollator(model.tokenizer)(windows.to_list())
    tags = pad([window.unique(dim=0).tolist() for window in tag_regions(batch["labels"])], PADDING, (4,))
    predictions = [tensor.numpy() for tensor in decode_tags(tags, torch.ones(tags.shape[:2]))]
    return hf_rtf.compute_metrics(EvalPrediction(predictions, (batch["labels"].numpy(), batch["raw_labels"].numpy())))


@pytest.fixture
def model(bert):
    return toy.new_model(bert, relations=["r", "q"])


def test_offsets_label_only_their_own_mention(model):
    triple = {"subject": "Orla", "relation": "r", "object": "Tarn", "subject_span": [22, 26]}
    assert labels(model, "Orla left Tarn. Later Orla joined Brixo.", [triple]) == [[[0, 5, 5, 2, 2]]]
    assert model.config.window_sentences == 2


def test_without_offsets_the_closest_mentions_are_labelled(model):
    triples = [["Orla", "r", "Tarn"], ["Orla", "q", "Brixo"]]
    assert labels(model, "Orla left Tarn. Later Orla joined Brixo.", triples) == [[[0, 0, 0, 2, 2]], [[1, 1, 1, 3, 3]]]
    assert model.config.window_sentences == 1


def test_a_repeated_sentence_is_labelled_twice(model):
    assert labels(model, "Ivo founded Quell. Ivo founded Quell.", [["Ivo", "r", "Quell"]]) == [[[0, 0, 0, 2, 2]]] * 2


def test_a_whole_word_wins_and_a_repeated_triple_is_one(model):
    assert labels(model, "A Peruvian cook left Peru.", [["cook", "r", "Peru"]] * 2) == [[[0, 2, 2, 4, 4]]]


def test_kinds_of_space_and_of_stored_accent_do_not_hide_an_entity(model):
    triples = [["Lena Voss", "r", "Z\u00fcrich Nord"]]
    assert labels(model, "Lena\u00a0Voss left Zu\u0308rich\nNord.", triples) == [[[0, 0, 1, 3, 4]]]


def test_a_mention_of_its_own_wins_over_one_inside_a_longer_entity(model):
    assert labels(model, "Velm City is far from Velm.", [["Velm City", "r", "Velm"]]) == [[[0, 0, 1, 5, 5]]]


@pytest.mark.parametrize("subjects", [["Velm City", "Velm City Council"], ["Velm", "Velm City"]])
def test_nested_subjects_survive_tagging_and_decoding(model, subjects, caplog):
    row = {"text": "Velm City Council sits in Dorn.", "triples": [[subject, "r", "Dorn"] for subject in subjects]}
    assert perfect_scores(model, hf_rtf.prepare_splits(model, train=[row])["train"])["f1"] == 1
    assert not caplog.records


@pytest.mark.parametrize(
    ("text", "triples", "cause"),
    [
        ("Ivo left Cancun.", [["Ivo", "r", "Cancún"]], "not in the text: row 2 (Ivo, r, Cancún)"),
        ("", [["Ivo", "r", "Dorn"]], "not in the text: row 2"),
        ("Ivo " + "day " * 200 + "Dorn", [["Ivo", "r", "Dorn"]], "fit in no window"),
        ("Ivo is Peruvian.", [["Ivo", "r", "Peru"]], "inside a word"),
    ],
)
def test_a_label_that_cannot_be_learned_is_reported_and_counts_against_recall(bert, caplog, text, triples, cause):
    model = toy.new_model(bert, relations=["r"], unit="word")
    rows = [{"text": "Ivo left Velm.", "triples": [["Ivo", "r", "Velm"]]}, {"text": text, "triples": triples}]
    windows = hf_rtf.prepare_splits(model, train=rows)["train"]
    (message,) = caplog.messages
    assert message.startswith("1 of 2 training triples") and cause in message
    assert perfect_scores(model, windows) == {"precision": 1, "recall": 0.5, "f1": 2 / 3}


def test_regions_that_tags_cannot_express_are_reported_and_count_against_recall(bert, caplog):
    model = toy.new_model(bert, relations=["r"], use_entity_check=False)
    triples = [["North Velm City Council", "r", "Dorn"], ["Velm City", "r", "Dorn"]]
    windows = hf_rtf.prepare_splits(model, train=[{"text": "North Velm City Council in Dorn", "triples": triples}])
    assert "1 of 2 training triples are entangled" in caplog.text
    assert perfect_scores(model, windows["train"])["recall"] == 0.5


def test_every_lost_label_is_in_the_log(model, caplog):
    caplog.set_level(logging.INFO, "hf_rtf")
    hf_rtf.prepare_splits(model, train=[{"text": "Ivo", "triples": [["Ivo", "r", "Dorn"]]}] * 9)
    assert all(f"row {number} (" in caplog.text for number in range(1, 10))


def test_entities_that_end_inside_words_make_a_new_model_work_on_pieces(model):
    assert labels(model, "Quells Ivo.", [["Ivo", "r", "Quell"]]) == [[[0, 2, 2, 0, 0]]]
    assert model.config.unit == "piece"


def test_a_long_text_is_labelled_in_windows_of_linear_total_size(model, caplog):
    def windows(count):
        text = " ".join(f"Ivo{i} founded Quell{i} while the rain fell on quiet fields." for i in range(count))
        row = {"text": text, "triples": [[f"Ivo{i}", "r", f"Quell{i}"] for i in range(count)]}
        return hf_rtf.prepare_splits(model, train=[row])["train"]

    short, long = windows(30), windows(300)
    assert len(long) == 300 and not caplog.records
    assert perfect_scores(model, long)["f1"] == 1
    assert max(map(len, long["raw_labels"])) < 1.5 * max(map(len, short["raw_labels"]))
    with pytest.raises(ValueError, match="windows of a text are missing"):
        perfect_scores(model, long.select(range(10)))


@pytest.mark.parametrize(
    ("given", "other", "settled"), [(None, "Tarn", True), (None, "Quell", False), (False, "Tarn", False)]
)
def test_overlapping_triples_are_kept_if_the_data_has_some(bert, given, other, settled):
    model = toy.new_model(bert, keep_overlaps=given)
    triples = [["Ivo", "runs", "Tarn Mills"], ["Ivo", "runs", other]]
    hf_rtf.prepare_splits(model, train=[{"text": "Ivo runs Quell and Tarn Mills.", "triples": triples}])
    assert model.config.keep_overlaps is settled


def test_names_are_varied_unless_the_data_is_rich_in_them(bert):
    def rates(count, names, **settings):
        model = toy.new_model(bert, **settings)
        rows = [
            {"text": f"N{i % names} runs Tarn.", "triples": [[f"N{i % names}", "runs", "Tarn"]]} for i in range(count)
        ]
        hf_rtf.prepare_splits(model, train=rows)
        return model.config.rename_rate, model.config.swap_rate

    assert rates(400, 200) == rates(100, 100) == (0.3, 0.1)
    assert rates(400, 400) == (0, 0)
    assert rates(400, 400, rename_rate=0.5) == (0.5, 0)


def test_an_unknown_relation_is_an_early_error_in_train_and_a_miss_in_dev(model):
    rows = [{"text": "Ivo left Velm.", "triples": [["Ivo", relation, "Velm"]]} for relation in ("r", "0")]
    with pytest.raises(ValueError, match=r"train row 2 has the relation '0'.*add_relations"):
        hf_rtf.prepare_splits(model, train=rows)
    assert perfect_scores(model, hf_rtf.prepare_splits(model, validation=rows)["validation"])["recall"] == 0.5


def test_raw_rows_in_the_collator_are_explained(model):
    with pytest.raises(ValueError, match="prepare_splits"):
        hf_rtf.ExtractionCollator(model.tokenizer)(toy.english_rows(2))


@pytest.mark.parametrize(("name", "least"), [("webnlg", 0.995), ("nyt", 0.99)])
def test_tagging_then_decoding_real_gold(real_data, bert, name, least):
    rows = hf_rtf.read_dataset(real_data / name / "dev.json").select(range(500))
    model = toy.new_model(bert, relations=hf_rtf.relation_names(rows), window_pieces=1000)
    model.config.encoder_config.max_position_embeddings = 1000  # the toy vocabulary spells most words out
    assert perfect_scores(model, hf_rtf.prepare_splits(model, train=rows)["train"])["f1"] >= least
