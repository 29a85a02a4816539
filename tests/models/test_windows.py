import random

import pytest

from hf_rtf.models.segmentation import sentence_starts, word_spans
from hf_rtf.models.windows import WindowCutter, is_best_view

from .. import toy


def window_texts(model, text):
    windows = WindowCutter(model.tokenizer, model.config)([text])[0]
    return [text[window.spans[0][0] : window.spans[-1][1]] for window in windows]


def test_words():
    text = "Cafe\u0301's 2019年\u200bA股 won_5km 😀\ud800"
    words = ["Cafe\u0301", "'", "s", "2019", "年", "A", "股", "won", "_", "5km", "😀"]
    assert [text[a:b] for a, b in word_spans(text)] == words


@pytest.mark.parametrize("sentence", ["Dr. Ivo met 😀 Mara in Zürich. ", "林舟创办了青禾科技。", "Ivo left.\r\n\r\n"])
def test_sentences_are_found_across_the_splitters_blocks(sentence):
    assert sentence_starts(sentence * 900) == list(range(0, len(sentence) * 900, len(sentence)))


@pytest.mark.parametrize(
    ("sentences", "expected"),
    [
        (1, ["Ivo left.", "Mara came.", "Orla ran.", "Rain fell."]),
        (2, ["Ivo left. Mara came.", "Mara came. Orla ran.", "Orla ran. Rain fell."]),
        (3, ["Ivo left. Mara came. Orla ran.", "Orla ran. Rain fell."]),
        (4, ["Ivo left. Mara came. Orla ran. Rain fell."]),
    ],
)
def test_runs_of_sentences(bert, sentences, expected):
    model = toy.new_model(bert, window_sentences=sentences)
    assert window_texts(model, "Ivo left. Mara came. Orla ran. Rain fell.") == expected


def test_space_round_punctuation_changes_no_input(encoder):
    model = toy.new_model(encoder)
    (spaced,), (plain,) = WindowCutter(model.tokenizer, model.config)(
        ["Ivo ( CFO ) founded Quell .", "Ivo (CFO) founded Quell."]
    )
    assert (spaced.input_ids, spaced.unit_ids) == (plain.input_ids, plain.unit_ids)


@pytest.mark.parametrize("unit", ["word", "piece"])
def test_windows_cover_any_text_and_each_stretch_has_one_owner(encoder, unit):
    rng = random.Random(0)
    words = [*toy.FILLER, "Brixo", "Zürich", "林舟", "x" * 90, "[SEP]", "</s>", "end.", "End.", "\n\n"]
    model = toy.new_model(encoder, unit=unit, window_pieces=24)
    for _ in range(25):
        text = " ".join(rng.choices(words, k=rng.randrange(1, 120))) + " day"
        windows = WindowCutter(model.tokenizer, model.config, rng.randint(1, 5))([text])[0]
        spans = sorted({span for window in windows for span in window.spans})
        assert "".join(text[a:b] for a, b in spans) == "".join(text.split())
        assert all(len(window.unit_ids) == len(window.input_ids) <= 24 + 2 for window in windows)
        extents = [(window.spans[0][0], window.spans[-1][1]) for window in windows]
        for (start, _), (_, end) in zip(spans, spans[rng.randrange(4) :], strict=False):
            holders = [i for i, (a, b) in enumerate(extents) if a <= start and end <= b]
            assert sum(is_best_view(extents, i, start, end) for i in holders) == min(len(holders), 1)
