import random
from itertools import pairwise, product

import pytest
import torch

from hf_rtf.models.regions import BR, SP, UL, decode_tags, overlaps, tag_entities, tag_regions
from hf_rtf.models.windows import PADDING, pad

from .dense import algorithm_1


def decoded(tags, is_entity=None):
    regions, _ = decode_tags(pad([list(tags)], PADDING, (4,)), torch.ones(1, max(len(tags), 1)), is_entity)
    return sorted(tuple(region) for region in regions[0].tolist() if region[0] >= 0)


def round_trip(regions, is_entity=None):
    return decoded({tuple(tag) for tag in tag_regions(torch.tensor([regions]))[0].tolist()}, is_entity)


def test_figure_1_of_the_paper():
    # Seattle and New York City in New York are popular in the USA
    gold = [(0, 6, 7, 2, 4), (0, 12, 12, 0, 0), (0, 12, 12, 2, 4), (0, 12, 12, 6, 7)]
    assert round_trip(gold) == gold


@pytest.mark.parametrize("subjects", [[(0, 1), (0, 2)], [(0, 0), (0, 1)], [(0, 0), (0, 1), (0, 2)], [(0, 2), (2, 2)]])
def test_subjects_that_share_an_edge_all_survive(subjects):
    # Velm City Council sits in Dorn
    gold = [(0, first, last, 5, 5) for first, last in subjects]
    assert round_trip(gold) == gold


def test_a_corner_without_its_partner_falls_back_on_a_single_point():
    assert decoded([(0, 1, 4, UL), (0, 2, 5, SP)]) == [(0, 1, 2, 4, 5), (0, 2, 2, 5, 5)]
    assert decoded([(0, 1, 4, SP), (0, 2, 5, BR)]) == [(0, 1, 1, 4, 4), (0, 1, 2, 4, 5)]
    assert decoded([(0, 1, 4, UL), (1, 2, 5, BR), (0, 0, 5, BR)]) == []


@pytest.mark.parametrize(
    ("scores", "subject"), [((0.6, 0.9, 0.99), (1, 2)), ((0.9, 0.6, 0.99), (0, 2)), ((0.8, 0.9, 0.6), (1, 2))]
)
def test_of_overlapping_regions_only_the_best_stays_if_asked(scores, subject):
    # the Velm Council sits in Dorn, Tarn
    tags = torch.tensor([[(0, 0, 5, UL), (0, 1, 5, UL), (0, 2, 5, BR), (0, 2, 7, SP), (1, 2, 5, SP), (0, 4, 5, SP)]])
    regions, _ = decode_tags(tags, torch.tensor([[*scores, 0.55, 0.55, 0.55]]), keep_overlaps=False)
    kept = [tuple(region) for region in regions[0].tolist() if region[0] >= 0]
    assert kept == [(0, *subject, 5, 5), (0, 2, 2, 7, 7), (1, 2, 2, 5, 5), (0, 4, 4, 5, 5)]


def test_regions_overlap_exactly_if_they_share_a_cell():
    rng = random.Random(0)
    regions = [[rng.randrange(2), *(n for _ in "so" for n in sorted(rng.choices(range(6), k=2)))] for _ in range(60)]
    cells = [set(product([r], range(a, b + 1), range(c, d + 1))) for r, a, b, c, d in regions]
    assert overlaps(torch.tensor([regions]))[0].tolist() == [[bool(a & b) for b in cells] for a in cells]


def test_the_entity_check_separates_a_region_from_one_inside_it():
    gold = [(0, 0, 3, 5, 5), (0, 1, 2, 5, 5)]
    assert round_trip(gold) != gold
    assert round_trip(gold, tag_entities(torch.tensor([gold]), 6)) == gold


def test_a_region_scores_as_its_weaker_corner():
    _, scores = decode_tags(torch.tensor([[[0, 0, 3, UL], [0, 1, 3, BR]]]), torch.tensor([[0.875, 0.625]]))
    assert scores.tolist() == [[0.625, 0]]


def test_tagging_then_decoding_returns_the_gold():
    rng = random.Random(0)
    for _ in range(300):
        cuts = sorted(rng.sample(range(30), 7))
        entities = [(a, rng.randrange(a, b)) for a, b in pairwise(cuts)]
        gold = sorted({(rng.randrange(2), *rng.choice(entities), *rng.choice(entities)) for _ in range(8)})
        assert round_trip(gold) == gold


def test_any_tags_decode_as_in_algorithm_1():
    rng = random.Random(1)
    for _ in range(500):
        tags = {tuple(rng.randrange(n) for n in (2, 6, 6, 3)) for _ in range(rng.randrange(20))}
        assert decoded(tags) == sorted(algorithm_1(tags))
        is_entity = [[rng.random() < 0.7 for _ in range(6)] for _ in range(6)]
        assert decoded(tags, torch.tensor([is_entity])) == sorted(algorithm_1(tags, is_entity))
