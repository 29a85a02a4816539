"""The evaluate command."""

import argparse
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from accelerate import PartialState

from ..data.fields import scorable
from ..data.records import records_of, triples_of
from ..models.configuration_pointer import PointerConfig
from ..scoring.diagnosis import TrainingFacts, errors, weakest_relations
from ..scoring.records import record_errors, record_f1
from ..scoring.triples import overall, triple_f1
from ..training.evaluation import predict_all, record_scores
from .model_options import add_data_source, add_engine, add_model, check_data_source, load_pipeline
from .options import positive

_Judged = tuple[dict[str, Any], Iterable[Any], Iterable[Any]]  # the scores, and each text's errors and predictions line
_Judge = Callable[[list[Any]], _Judged]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_model(parser)
    add_data_source(parser, "--data")
    add("--split", choices=["train", "validation", "test"], default="test", help="of --dataset (default: test)")
    add("--train", metavar="FILE", help="the model's training file, to score seen and unseen triples apart")
    matches = "partial compares the last words of a triple's entities, and span the offsets of a record's"
    add("--match", choices=["exact", "partial", "span"], default="exact", help=matches)
    add("--ignore-role", metavar="ROLE", action="append", default=[], help="leave this role of records unscored")
    add("--threshold", type=positive(float), help="the lowest score that counts (default: the model's)")
    add_engine(parser, "fp32")
    add("--breakdown", action="store_true", help="add scores by relation, overlap pattern and triple count")
    add("--errors", metavar="FILE", type=Path, help="write each text that has a missed or spurious fact here")
    add("--predictions", metavar="FILE", type=Path, help="write each text's predictions here")
    add("--record", action="store_true", help="write the scores into the model folder's config and card")


def run(args: argparse.Namespace) -> dict[str, Any]:
    from ..data.rows import ROW_NUMBER

    check_data_source(args)
    is_plain = args.match == "exact" and not args.threshold and not args.ignore_role and not args.onnx
    if args.record and not (is_plain and Path(args.model).is_dir()):
        raise ValueError("--record needs a model folder, exact match of all roles, its own threshold, and no --onnx.")
    _check_outputs(args)
    name, rows, train = _load_data(args)
    pipe = load_pipeline(args, threshold=args.threshold)
    judge = _record_judge if isinstance(pipe.model.config, PointerConfig) else _triple_judge
    judged = judge(args, rows, train)
    predictions = predict_all(pipe, [row["text"] for row in rows])
    scores, reports, lines = judged(list(map(scorable, rows, predictions)))

    if args.record:
        record_scores(args.model, name, scores)
    if args.predictions:
        _write_lines(args.predictions, lines)
    if args.errors:
        numbered = enumerate(zip(rows, reports, strict=True), 1)
        wrong = ((row.get(ROW_NUMBER, n), row["text"], report) for n, (row, report) in numbered if any(report.values()))
        _write_lines(args.errors, ({"row": number, "text": text} | report for number, text, report in wrong))
    result = scores if args.breakdown else overall(scores) | {k: v for k, v in scores.items() if k == "by_novelty"}
    return result | {"weakest_relations": weakest_relations(scores["by_relation"])}


def _triple_judge(args: argparse.Namespace, rows: list[Any], train: Any) -> _Judge:
    if args.match == "span" or args.ignore_role:
        raise ValueError("--match span and --ignore-role are for pointer models.")
    references = [scorable(row, triples_of(row)) for row in rows]
    training = TrainingFacts(map(triples_of, train), args.match) if train else None

    def judged(predictions: list[Any]) -> _Judged:
        scores = triple_f1(predictions, references, args.match)
        if training:
            scores["by_novelty"] = training.scores(predictions, references)
        spans = ([[*t["subject_span"], t["relation"], *t["object_span"]] for t in of_text] for of_text in predictions)
        return scores, errors(predictions, references, args.match, training), spans

    return judged


def _record_judge(args: argparse.Namespace, rows: list[Any], _: Any) -> _Judge:
    if args.match == "partial" or args.train:
        raise ValueError("--match partial and --train are for RTF models.")
    references = [scorable(row, records_of(row)) for row in rows]
    record_f1(references, references, args.match)  # gold that lacks its spans fails here, before the model runs

    def judged(predictions: list[Any]) -> _Judged:
        options = predictions, references, args.match, args.ignore_role
        return record_f1(*options), record_errors(*options), predictions

    return judged


def _load_data(args: argparse.Namespace) -> tuple[str, list[Any], Any]:
    """The test set's name and rows, and the rows of `--train` or of the benchmark's training split."""
    from ..data.benchmarks import load_dataset
    from ..data.reading import read_rows

    train: Any = read_rows(args.train) if args.train else None
    if args.dataset:
        splits = load_dataset(args.dataset, data_dir=args.data_dir)
        if args.split not in splits:
            raise ValueError(f"{args.data_dir} has no {args.split} split, only {', '.join(splits)}.")
        name, rows, train = f"{args.dataset} {args.split}", splits[args.split].to_list(), train or splits.get("train")
    else:
        name, rows = Path(args.data).name, read_rows(args.data, numbered=True)
    return name, rows, train


def _check_outputs(args: argparse.Namespace) -> None:
    """Fail before the model runs, and never write over anything but an earlier report."""
    if args.errors and args.predictions and args.errors.resolve() == args.predictions.resolve():
        raise ValueError("--errors and --predictions need a file each.")
    for path, beginnings in ((args.errors, (b'{"row": ',)), (args.predictions, (b"[]\n", b"[[", b'[{"type": '))):
        if path and not path.parent.is_dir():
            raise FileNotFoundError(f"There is no folder {path.parent}.")
        if path and (path.is_dir() or (path.is_file() and path.stat().st_size)):
            with path.open("rb") as file:
                if not file.read(16).startswith(beginnings) or _is_input(path, args):
                    raise FileExistsError(f"{path} exists and is not an earlier report. Choose another name.")


def _is_input(path: Path, args: argparse.Namespace) -> bool:
    return any(name and Path(name).exists() and path.samefile(name) for name in (args.data, args.train))


def _write_lines(path: Path, lines: Iterable[Any]) -> None:
    if PartialState().is_main_process:
        with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            file.writelines(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
