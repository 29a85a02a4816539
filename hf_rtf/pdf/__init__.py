"""Tables and financial statements from PDFs. Needs the `pdf` extra, and no model."""

from importlib.util import find_spec

if not all(map(find_spec, ("openpyxl", "PIL", "pypdfium2", "scipy"))):
    raise ModuleNotFoundError('Reading PDFs needs the pdf extra: pip install "hf-rtf[pdf]"')
