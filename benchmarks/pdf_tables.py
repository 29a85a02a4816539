"""Accuracy and speed of PDF table extraction, beside pdfplumber and Camelot (pip install pdfplumber camelot-py).

python benchmarks/pdf_tables.py DATA    where DATA holds the folders icdar2013-eu and cn-reports
"""

import argparse
import statistics
import time
import warnings
from pathlib import Path

import camelot
import icdar
import pdfplumber

import hf_rtf


def ours(path, pages=None):
    return [table.rows for table in hf_rtf.extract_tables(path, pages)]


def with_pdfplumber(path, pages=None):
    with pdfplumber.open(path, pages=pages) as pdf:
        return [table for page in pdf.pages for table in page.extract_tables()]


def with_camelot(**options):
    def extract(path, pages=None):
        wanted = ",".join(map(str, pages)) if pages else "all"
        return [table.df.values.tolist() for table in camelot.read_pdf(str(path), wanted, flavor="lattice", **options)]

    return extract


TOOLS = {
    "hf-rtf": ours,
    "pdfplumber": with_pdfplumber,
    "Camelot lattice, vector engine": with_camelot(engine="vector"),
    "Camelot lattice": with_camelot(),
}


def accuracy(data):
    documents = sorted((data / "icdar2013-eu").glob("*.pdf"))
    gold = [list(icdar.gold_tables(path.with_name(f"{path.stem}-str.xml"))) for path in documents]
    for name, extract in TOOLS.items():
        scores = [icdar.f1(extract(path), tables) for path, tables in zip(documents, gold, strict=True)]
        print(f"{name}: adjacency F1 {100 * statistics.mean(scores):.1f} over {len(scores)} documents", flush=True)


def statement_pages(data):
    """Each report's pages that hold statements."""
    pages = {}
    for path in sorted((data / "cn-reports").glob("*.pdf")):
        start = time.perf_counter()
        report = hf_rtf.read_report(path)
        seconds, passed = time.perf_counter() - start, sum(check.passed for check in report.checks)
        mended = [c.text for s in report.statements for c in s.table.cells if c.continued and c.text]
        print(f"{path.name}: {len(report.statements)} statements in {seconds:.1f} s,", end=" ")
        print(f"{passed} of {len(report.checks)} checks pass, mended {mended}", *report.problems(), sep="\n  ")
        pages[path] = sorted({page for statement in report.statements for page in statement.table.pages})
    return pages


def speed(pages):
    times = {name: [] for name in list(TOOLS)[:3]}
    for _ in range(3):
        for name, runs in times.items():
            start = time.perf_counter()
            for path, numbers in pages.items():
                TOOLS[name](path, numbers)
            runs.append((time.perf_counter() - start) / sum(map(len, pages.values())))
    medians = {name: statistics.median(runs) for name, runs in times.items()}
    print(sum(map(len, pages.values())), "statement pages")
    for name, median in medians.items():
        print(f"{name}: {1000 * median:.1f} ms a page, {median / medians['hf-rtf']:.1f} times ours")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["accuracy", "speed"])
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.only != "speed":
        accuracy(options.data)
    if options.only != "accuracy":
        speed(statement_pages(options.data))
