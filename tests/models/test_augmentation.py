import random
import string

import pytest
import torch

import hf_rtf
from hf_rtf.models.configuration_base import NO_AUGMENTATION as OFF

from .. import toy


def varied(model, rows, seed=0):
    """Each window of the varied batch as its words, and its triples spelled out."""
    batch = hf_rtf.ExtractionCollator(model.tokenizer)(hf_rtf.prepare_splits(model, train=rows)["train"].to_list())
    del batch["raw_labels"]
    torch.manual_seed(seed)
    windows = []
    for ids, mask, units, labels, *_ in zip(*model.augment(**batch), strict=True):
        assert (ids[mask == 0] == model.tokenizer.pad_token_id).all() and (units[mask == 0] < 0).all()
        words = [model.tokenizer.decode(ids[units == unit]).strip() for unit in range(units.max() + 1)]
        labels = [label for label in labels.tolist() if label[0] >= 0]
        triples = [(" ".join(words[a : b + 1]), r, " ".join(words[c : d + 1])) for r, a, b, c, d in labels]
        windows.append((words, [(s, model.config.relations[r], o) for s, r, o in triples]))
    return windows


def founded(count):
    pairs = [(toy.PEOPLE[i % 6], toy.FIRMS[i % 5]) for i in range(count)]
    return [{"text": f"{p} founded {f}, and {p} is quiet.", "triples": [[p, "founded", f]]} for p, f in pairs]


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta"])
@pytest.mark.parametrize("kind", ["rename_rate", "swap_rate"])
def test_entities_change_at_every_mention_and_the_labels_follow(encoders, family, kind):
    model = toy.new_model(encoders(family), **OFF | {kind: 1.0})
    before, after = varied(model.eval(), founded(30)), varied(model.train(), founded(30))
    assert sum(old != new for old, new in zip(before, after, strict=True)) >= 15
    for words, [(person, relation, firm)] in after:
        assert (" ".join(words), relation) == (f"{person} founded {firm} , and {person} is quiet .", "founded")


def test_a_new_word_has_the_shape_of_the_old_and_small_words_stay(encoders, monkeypatch):
    monkeypatch.setattr("hf_rtf.models.augmentation._SCRAMBLED", 0)
    model = toy.new_model(encoders("distilbert"), **OFF | {"rename_rate": 1.0}).train()
    rows = [{"text": "Ana de la Roca runs 7.", "triples": [["Ana de la Roca", "runs", "7"]]}] * 40
    sentences = [words for words, _ in varied(model, rows)]
    assert all(a.istitle() and b.istitle() and rest == ["de", "la"] for a, *rest, b, _, _, _ in sentences)
    assert {words[5] for words in sentences} <= set(string.digits) and len({words[5] for words in sentences}) > 7


def test_a_word_is_replaced_by_one_with_a_near_embedding(encoders, monkeypatch):
    monkeypatch.setattr("hf_rtf.models.augmentation._NEIGHBOURS", 2)
    monkeypatch.setattr("hf_rtf.models.augmentation._SCRAMBLED", 0)
    model = toy.new_model(encoders("distilbert"), **OFF | {"rename_rate": 1.0}).train()
    embeddings, (dorn, velm) = (
        model.encoder.get_input_embeddings(),
        model.tokenizer.convert_tokens_to_ids(toy.TOWNS[:2]),
    )
    embeddings.weight.data[velm] = embeddings.weight.data[dorn] + 0.001
    rows = [{"text": "Ivo lives in Dorn.", "triples": [["Ivo", "lives in", "Dorn"]]}] * 40
    assert {words[3] for words, _ in varied(model, rows)} == {"Dorn", "Velm"}


def test_a_scrambled_name_may_be_any_words_and_keeps_its_punctuation(encoders, monkeypatch):
    monkeypatch.setattr("hf_rtf.models.augmentation._SCRAMBLED", 1)
    model = toy.new_model(encoders("distilbert"), **OFF | {"rename_rate": 1.0}).train()
    rows = [{"text": "Ivo runs Tarn-Quell.", "triples": [["Ivo", "runs", "Tarn-Quell"]]}] * 40
    sentences = [words for words, _ in varied(model, rows)]
    assert {(words[1], words[3], words[5]) for words in sentences} == {("runs", "-", ".")}
    assert {words[0][0].isupper() for words in sentences} == {True, False}


@pytest.mark.parametrize(("rate", "weight"), [(0.0, 1.0), (1.0, 0.3)])
def test_a_false_fact_costs_less_in_a_renamed_window(bert, rate, weight):
    model = toy.noisy_model(bert, dropout=0, use_entity_check=False, **OFF | {"rename_rate": rate})
    batch = hf_rtf.ExtractionCollator(model.tokenizer)(
        hf_rtf.prepare_splits(model, train=[{"text": "Ivo founded Quell.", "triples": []}])["train"].to_list()
    )
    assert model.train()(**batch).loss.item() == pytest.approx(weight * model.eval()(**batch).loss.item())


def test_a_swap_keeps_to_the_side_and_relation_and_leaves_nested_entities(encoders):
    model = toy.new_model(encoders("distilbert"), **OFF | {"swap_rate": 1.0}).train()
    nested = {"text": "Velm Works is based in Velm.", "triples": [["Velm Works", "based in", "Velm"]]}
    windows = varied(model, [nested, *toy.english_rows(60)])
    assert windows[0][1] == [("Velm Works", "based in", "Velm")]
    for subject, relation, object_ in (triple for _, triples in windows for triple in triples):
        assert subject in ([*toy.FIRMS, "Velm Works"] if relation == "based in" else toy.PEOPLE)
        assert object_ in (toy.TOWNS if relation.endswith(" in") else toy.FIRMS)


@pytest.mark.parametrize("seed", range(3))
def test_joined_windows_keep_every_word_and_label_and_fit_the_encoder(bert, seed):
    model = toy.new_model(bert, window_sentences=4, window_pieces=24, **OFF | {"join_rate": 1.0})
    before, after = varied(model.eval(), toy.english_rows(30)), varied(model.train(), toy.english_rows(30), seed)
    assert len(after) < 25 and max(len(words) for words, _ in after) <= 24
    for part in (0, 1):
        assert [item for window in after for item in window[part]] == [i for window in before for i in window[part]]


def test_a_model_of_single_sentences_joins_nothing(bert):
    assert len(varied(toy.new_model(bert, **OFF | {"join_rate": 1.0}).train(), toy.english_rows(30))) == 30


def test_only_training_is_varied_and_by_torchs_seed(bert):
    model, rows = toy.new_model(bert), [*toy.english_rows(40), {"text": "", "triples": []}]
    plain = varied(toy.new_model(bert, **OFF).train(), rows[:-1])
    assert varied(model.eval(), rows[:-1]) == plain
    model.train()
    assert plain != varied(model, rows[:-1], seed=1) == varied(model, rows[:-1], seed=1) != varied(model, rows[:-1], 2)
    windows = hf_rtf.prepare_splits(model, train=rows)["train"].to_list()
    assert model(**hf_rtf.ExtractionCollator(model.tokenizer)(windows)).loss.isfinite()


def test_by_default_a_model_learns_the_wording_and_not_the_names(encoders, tmp_path):
    def rows(people, firms, rng):
        cases = [(rng.choice(people), rng.choice(["founded", "runs"]), rng.choice(firms)) for _ in range(40)]
        return [
            {"text": f"{' '.join(rng.sample(toy.FILLER, rng.randrange(4)))} {p} {r} {f}.", "triples": [[p, r, f]]}
            for p, r, f in cases
        ]

    train = rows(["Ivo", "Mara"], ["Quell", "Tarn"], random.Random(0))
    unseen = rows(["Orla", "Lena", "Reed", "Ana"], ["Dorn", "Velm", "Mills", "Fen"], random.Random(1))
    scores = []
    for settings in (OFF, {}):
        model = toy.new_model(encoders("distilbert"), **settings)
        toy.fit(model, train, tmp_path, steps=300)
        scores.append(toy.f1(model, unseen))
    assert scores[0] < 0.6 and scores[1] > 0.9, scores
