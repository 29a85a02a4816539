"""Words and sentences of a text, as character offsets."""

import regex
import sentencex

Span = tuple[int, int]

# In scripts written without spaces, each character is a word. So is each punctuation mark, which makes
# "Quell." and "Quell ." the same input. Control and zero-width characters only separate words.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(
    rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]{{1,64}}|[^\s\p{{Cc}}\p{{Cf}}\p{{Cs}}]\p{{M}}{{0,8}}", regex.V1
)
_BLOCK = 2000  # the splitter's time is quadratic in the length of non-Latin text, so it gets short blocks


def word_spans(text: str) -> list[Span]:
    return [match.span() for match in _WORD.finditer(text)]


def sentence_starts(text: str) -> list[int]:
    """The offsets at which sentences start, in order, beginning with 0."""
    text = text.encode(errors="replace").decode()  # lone surrogates become "?"; offsets stay
    starts, position = [0], 0
    while True:
        block = text[position : position + _BLOCK]
        sentences = [s for s in sentencex.get_sentence_boundaries("en", block) if s["text"].strip()]
        starts += [position + sentence["start_index"] for sentence in sentences[1:]]
        if position + _BLOCK >= len(text):
            return starts
        # Read the block's last sentence again, with its end; within an endless one, overlap the blocks.
        position = max(starts[-1], position + _BLOCK // 2)
