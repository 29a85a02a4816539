"""Where each benchmark is published, pinned by commit and by the git blob id of every file."""

from typing import NamedTuple


class Pinned(NamedTuple):
    url: str
    blob_id: str


_HOST = "https://raw.githubusercontent.com"
# A folder of a repository, and its names for the train, validation, test and relations files.
_PRGC = (
    "hy-struggle/PRGC/8bbaf340472d232f09a0b8004457b712e1ff1a66/data",
    ["train_triples", "val_triples", "test_triples", "rel2id"],
)
_RTE_EVAL = (
    "sehkmg/rte-eval/d07ec956e35d0b0abf187dcb9f5289a0dc3495bf",
    ["train_data", "valid_data", "test_data", "rel2id"],
)
_PFN = (
    "Coopercoppers/PFN/6173b3e6b048d1307766ee5d2f8178b30d6675b2/data",
    ["train_triples", "dev_triples", "test_triples"],
)


def _files(repository: tuple[str, list[str]], folder: str, **blob_ids: str) -> dict[str, Pinned]:
    base, names = repository
    return {
        part: Pinned(f"{_HOST}/{base}/{folder}/{name}.json", blob_id)
        for name, (part, blob_id) in zip(names, blob_ids.items(), strict=True)
    }


SOURCES = {
    "nyt": _files(
        _PRGC,
        "NYT",
        train="1146fd8ac90cf3e284475d69efdfdf7e92e19efd",
        validation="27fbebdc71d7f23deac5f69c1c3b77ebf86a247d",
        test="ab0ab88d5282089f038da581d3cc98d6350455dc",
        relations="c01b0d57e2fe190707cc8e1af822cea2abf4338a",
    ),
    "nyt_star": _files(
        _PRGC,
        "NYT-star",
        train="fa19372b0fb2b433879dbae7e251d754f38bb6db",
        validation="c8589c44419d61cdcd7492c4f2623abc104d02c9",
        test="3a076015ffaf8f2403e1efe42d2d5f876e9eb6e6",
        relations="c01b0d57e2fe190707cc8e1af822cea2abf4338a",
    ),
    "nyt_r": _files(
        _RTE_EVAL,
        "rearranged_NYT_all",
        train="be49e857d9e71ae8fd246d0b5213602c4cd97f6a",
        validation="d03732b50bec5a5e0d8165b7465b432631fce314",
        test="a37db6f3117def53e5ba2f3cefbb29387b1721bc",
        relations="6c5ea7e796296f4107e61b5dff5fe3a03c28221b",
    ),
    "webnlg": _files(
        _PRGC,
        "WebNLG",
        train="be0b6b3e1fb7b26bfcdac581696c49a3107ae2e3",
        validation="d7179662173c6118dcd5fcd6df89487a50a24762",
        test="01f584f53d84b67d7e0889a9adf4a7a8b2c2aac7",
        relations="64a36ff000a8f520c88f9e6ccdee6e443cf9e0ee",
    ),
    "webnlg_star": _files(
        _PRGC,
        "WebNLG-star",
        train="ba70fe91656d808f6719ed1f5f9396df631eb2b2",
        validation="bae5c0e5d091a91072f4c5cef30d2db6c0f92507",
        test="ec1f562bcc5bbab3276e3592d82887e48d348526",
        relations="66aadbc1fcf2febdef9310e2651abe5d0d8a108c",
    ),
    "webnlg_r": _files(
        _RTE_EVAL,
        "rearranged_WebNLG_all",
        train="91e0d5a4aad47e3d594923c0366aea95ca386ea8",
        validation="d5a79d0451c6a967511b4054921195676b4643bf",
        test="a47844565f23ff02402fe43e8c3fd6950016f7e5",
        relations="68f0a1cffeba8b6b5e9396c447f7e4b3ff354b9c",
    ),
    "conll04": _files(
        _PFN,
        "CONLL04",
        train="d91264b330f85196f4841eae37f3ec1bc5cff46d",
        validation="d85d80238c6d62d1f27af8f381415f4fd7ab7765",
        test="1e0d626fef87b1a29394956c039662c4d5534209",
    ),
}

_FEWFC = f"{_HOST}/TimeBurningFish/FewFC/ec6cac90238c04b45d4512a695ee6375fc72af2f/rearranged"
_DRUGS = f"{_HOST}/allenai/drug-combo-extraction/219717e8c2f7139584c605e211acbd86b26c93dd/data"
_DRUG_FILES = {
    "train": Pinned(f"{_DRUGS}/final_train_set.jsonl", "d691e13b4bc46b91100874fccccdca822ad656b7"),
    "test": Pinned(f"{_DRUGS}/final_test_set.jsonl", "dda80de125de57aba41ff0abc847da8638bbd321"),
}
RECORD_SOURCES = {
    "fewfc": {
        "train_base": Pinned(f"{_FEWFC}/train_base.json", "75c0f812708b4cf21ce2ef2b94843c79afecfb3f"),
        "train_trans": Pinned(f"{_FEWFC}/train_trans.json", "b8d5f66d4a5102afa86b685de226f288111d352d"),
        "test_base": Pinned(f"{_FEWFC}/test_base.json", "142f4db55861ca647b6c5fcdd06fe73a35ccd4fe"),
        "test_trans": Pinned(f"{_FEWFC}/test_trans.json", "c56b5b846f9180b594191812b6c7e50ed16d55c4"),
    },
    "drug_combo": _DRUG_FILES,
    "drug_combo_any": _DRUG_FILES,
}
