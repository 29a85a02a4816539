"""Lets an uncased BERT see which words begin with a capital, at no cost in time: each gets a piece of its own."""

import json
from string import ascii_lowercase

import torch
from tokenizers import Regex, Tokenizer, decoders, normalizers
from torch import nn
from transformers import PreTrainedTokenizerFast

MARK = "↑"  # before the lower-case spelling of such a piece
LOWER_CASE_SHARE, TITLE_CASE_SHARE = 0.05, 0.02  # of training windows, so that the model can do without capitals


def with_capitals(tokenizer):
    """The new tokenizer, and for each of its pieces the id of its lower-case form."""
    settings = json.loads(tokenizer.backend_tokenizer.to_str())
    vocabulary = settings["model"]["vocab"]
    lower = list(range(len(vocabulary)))
    for piece, number in sorted(vocabulary.items()):
        if piece[0] in ascii_lowercase:
            vocabulary[MARK + piece] = len(lower)
            lower.append(number)
    backend = Tokenizer.from_str(json.dumps(settings))
    backend.no_padding()
    backend.no_truncation()
    backend.normalizer = normalizers.Sequence(
        [
            normalizers.BertNormalizer(lowercase=False, strip_accents=True),
            normalizers.Prepend(" "),
            normalizers.Replace(Regex(" (?=[A-Z])"), " " + MARK),
            normalizers.Lowercase(),
        ]
    )
    capitals = [decoders.Replace(MARK + letter, letter.upper()) for letter in ascii_lowercase]
    backend.decoder = decoders.Sequence([*capitals, decoders.WordPiece()])
    return PreTrainedTokenizerFast(tokenizer_object=backend, **tokenizer.special_tokens_map), lower


class CapitalEmbedding(nn.Module):
    """A capitalised piece is its lower-case form plus one vector that all share, so none has to be learned anew."""

    def __init__(self, embedding, lower):
        super().__init__()
        self.embedding, self.capital = embedding, nn.Parameter(torch.zeros(embedding.embedding_dim))
        self.register_buffer("lower", torch.tensor(lower))

    def forward(self, ids):
        lower = self.lower[ids]
        is_capital = lower != ids
        if self.training:
            draw, could_be = torch.rand(len(ids), 1), torch.isin(lower, self.lower[self.embedding.num_embeddings :])
            is_capital = is_capital & (draw > LOWER_CASE_SHARE) | could_be & (draw > 1 - TITLE_CASE_SHARE)
        return self.embedding(lower) + is_capital[..., None] * self.capital

    def plain(self):
        """As an ordinary embedding."""
        return nn.Embedding.from_pretrained(self.eval()(torch.arange(len(self.lower))).detach(), freeze=False)
