import json

import datasets
import pandas
import pytest
import torch
import transformers

from hf_rtf.models.modeling_rtf import MAX_TAGS

from .. import toy

TEXT, FACT = "Ivo founded Quell.", ("Ivo", "founded", "Quell")


def assert_located(text, triples):
    for triple in toy.as_triples(triples):
        for side in ("subject", "object"):
            start, end = triple[f"{side}_span"]
            assert text[start:end] == triple[side] != ""


def test_the_output_is_plain_json_with_offsets_and_a_score(trained_rtf):
    (triple,) = result = toy.extractor(str(trained_rtf))("  Ivo founded\tQuell.")
    assert 0.5 < triple["score"] <= 1
    assert triple == {
        "subject": "Ivo",
        "relation": "founded",
        "object": "Quell",
        "score": triple["score"],
        "subject_span": [2, 5],
        "object_span": [14, 19],
    }
    assert json.loads(json.dumps(result)) == result
    assert pandas.DataFrame(result).shape == (1, 6)


@pytest.mark.parametrize(
    "container",
    [
        list,
        tuple,
        iter,
        pandas.Series,
        lambda texts: (text for text in texts),
        lambda texts: datasets.Dataset.from_dict({"text": texts}),
        lambda texts: datasets.Dataset.from_dict({"text": texts})["text"],
        lambda texts: transformers.pipelines.pt_utils.KeyDataset([{"body": text} for text in texts], "body"),
    ],
)
def test_many_texts_give_one_list_each(pipe, container):
    assert [toy.facts(triples) for triples in pipe(container(["", TEXT, "  "]))] == [[], [FACT], []]


def test_nothing_gives_nothing(pipe):
    assert pipe([]) == pipe("") == list(pipe(iter([]))) == []


def test_an_iterator_is_read_lazily(pipe):
    def texts():
        yield TEXT + " " * 10**6
        raise AssertionError("read too far")

    assert toy.facts(next(pipe(texts()))) == [FACT]


@pytest.mark.parametrize("value", [None, 7, b"Ivo", [TEXT]])
def test_something_else_than_a_text_is_named_by_position(pipe, value):
    with pytest.raises(TypeError, match="position 2"):
        pipe([TEXT, TEXT, value])


@pytest.mark.parametrize("value", [None, {"text": TEXT}, b"Ivo", pandas.DataFrame({"text": [TEXT]})])
def test_other_inputs_are_refused(pipe, value):
    with pytest.raises(TypeError, match="Expected a text or many"):
        pipe(value)


def test_facts_after_300_filler_words_are_found_once_each(pipe):
    for count in range(300, 321):  # moves the facts across the windows' edges
        text = " ".join([*(toy.FILLER * 30)[:count], "Mara founded Brixo, runs Tarn and lives in Port Ansel."])
        triples = pipe(text)
        assert toy.facts(triples) == [
            ("Mara", "founded", "Brixo"),
            ("Mara", "runs", "Tarn"),
            ("Mara", "lives in", "Port Ansel"),
        ]
        assert_located(text, triples)


def test_a_document_gives_the_triples_of_its_sentences(pipe):
    sentences = [row["text"].capitalize() for row in toy.english_rows(300, seed=3)]
    document = " ".join(sentences)
    triples = pipe(document)
    assert toy.facts(triples) == [fact for found in pipe(sentences) for fact in toy.facts(found)] != []
    assert_located(document, triples)


def test_batch_mates_and_batch_size_change_nothing(pipe):
    texts = ["the day was long and grey while rain fell Lena Voss runs Halden Works.", TEXT]
    alone = [toy.located(pipe(text)) for text in texts]
    assert all(alone)
    assert list(map(toy.located, pipe(texts))) == list(map(toy.located, pipe(texts[::-1], batch_size=2)))[::-1] == alone
    assert list(map(toy.located, pipe(texts, batch_size=1))) == alone


def test_a_repeated_sentence_gives_two_located_results(pipe):
    assert toy.located(pipe(f"{TEXT} {TEXT}")) == [([0, 3], "founded", [12, 17]), ([19, 22], "founded", [31, 36])]


def test_coordination_gives_four_triples(pipe):
    expected = [(person, "founded", firm) for person in ("Ivo", "Mara") for firm in ("Quell", "Brixo")]
    assert toy.facts(pipe("Ivo and Mara founded Quell and Brixo.")) == expected


def test_an_uncased_encoder_gives_whole_names_in_their_own_spelling(pipe):
    assert toy.facts(pipe("Ana de la Roca runs North Fen Mills.")) == [("Ana de la Roca", "runs", "North Fen Mills")]


def test_scores_that_fire_everywhere_give_nothing_from_special_or_padding_tokens(encoder):
    texts = ["Ivo", "", "the day was long and grey"]
    one, none, many = toy.extractor(toy.noisy_model(encoder, tagged=1))(texts)
    assert toy.facts(one) == [("Ivo", relation, "Ivo") for relation in toy.RELATIONS]
    assert none == [] != many
    assert_located(texts[2], many)


def test_a_model_that_tags_every_cell_does_bounded_work(bert):
    model = toy.noisy_model(bert, tagged=1, relations=[f"r{i}" for i in range(200)])
    decoded = []
    model.register_forward_hook(lambda _, __, output: decoded.append(output.regions.shape[1]))
    toy.extractor(model)("day " * 120)
    assert decoded == [MAX_TAGS]


@pytest.mark.parametrize("character", ["a", "林"])
def test_a_megabyte_without_a_stop_or_a_space_is_read_whole_in_small_batches(bert, character):
    model = toy.new_model(bert, window_pieces=32, table_size=4, use_convolution=False)
    sizes = []
    model.encoder.register_forward_hook(lambda _, __, output: sizes.append(output.last_hidden_state.shape[:2].numel()))
    text = character * (2**20 // len(character.encode()))
    assert toy.extractor(model)(text) == []
    assert max(sizes) <= 256
    assert len(text) / 64 < sum(sizes) < 2.5 * len(text)


def test_a_stricter_threshold_only_removes_triples(bert):
    pipe = toy.extractor(toy.noisy_model(bert))
    text = "Ana de la Roca and Mara founded North Fen Mills and Brixo."
    default, strict = pipe(text), pipe(text, threshold=0.6)
    assert [] != strict == [triple for triple in default if triple["score"] >= 0.6] != default
    assert pipe(text, threshold=1) == []
    assert 0.3 <= min(triple["score"] for triple in pipe(text, threshold=0.3)) < 0.5


def test_a_filter_on_relations_at_construction_or_in_the_call(trained):
    pipe = toy.extractor(str(trained), relations=["runs"])
    text = "Ivo founded Quell, runs Tarn and lives in Dorn."
    assert toy.facts(pipe(text)) == [("Ivo", "runs", "Tarn")]
    assert toy.facts(pipe(text, relations="founded")) == [FACT]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"relations": ["owns"]}, "no relation 'owns'"),
        ({"threshold": 50}, "at most 1"),
        ({"window_sentences": 0}, "at least 1"),
        ({"batch_size": -1}, "at least 1"),
        ({"treshold": 0.5}, "treshold"),
    ],
)
def test_bad_options_are_refused(pipe, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        pipe(TEXT, **options)


def test_bf16_agrees_with_fp32(pipe, trained):
    texts = [row["text"] for row in toy.english_rows(50, seed=4)]
    half = toy.extractor(str(trained), dtype=torch.bfloat16)
    assert half.model.dtype == torch.bfloat16
    assert sum(toy.located(a) == toy.located(b) for a, b in zip(pipe(texts), half(texts), strict=True)) >= 49


def test_a_model_in_training_mode_extracts_without_dropout(trained, pipe):
    model = transformers.AutoModel.from_pretrained(trained).train()
    assert toy.extractor(model)(TEXT) == pipe(TEXT)
    assert model.training


def test_a_tokenizer_can_be_given(trained):
    model = transformers.AutoModel.from_pretrained(trained)
    model.tokenizer = None
    with pytest.raises(ValueError, match="no tokenizer"):
        toy.extractor(model)
    for tokenizer in (str(trained), transformers.AutoTokenizer.from_pretrained(trained)):
        model.tokenizer = None
        assert toy.facts(toy.extractor(model, tokenizer=tokenizer)(TEXT)) == [FACT]


def test_a_bare_encoder_is_refused(bert):
    with pytest.raises(ValueError, match="does not extract triples"):
        toy.extractor(str(bert))
