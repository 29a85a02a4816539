"""A line for each finished document, so that a run that was killed goes on where it stopped."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from filelock import FileLock, Timeout


def _folder(output: Path) -> Path:
    return output.absolute().with_name(f"{output.absolute().name}.unfinished")


def is_unfinished(output: Path) -> bool:
    return (_folder(output) / "fingerprint").exists()


class Journal:
    """Its folder stands beside `output` until `finish`. `in_place` makes `output` itself the file of lines.

    `done` counts the lines that an earlier run of the same `fingerprint` has left.
    """

    def __init__(self, output: Path, fingerprint: str, in_place: bool, overwrite: bool) -> None:
        self.folder = _folder(output)
        self.path = output if in_place else self.folder / "lines"
        self.folder.mkdir(exist_ok=True)
        self.lock = FileLock(self.folder / "lock")
        try:
            self.lock.acquire(timeout=0)
        except Timeout:
            raise FileExistsError(f"Another run is writing {output} now.") from None
        mark = self.folder / "fingerprint"
        if not mark.exists() or mark.read_text() != fingerprint:
            if mark.exists() and not overwrite:
                self.lock.release()
                raise FileExistsError(
                    f"{output} is unfinished work from other files, options or weights. "
                    "Choose another --output, or pass --overwrite."
                )
            if self.path.exists():
                self.path.write_bytes(b"")
            (draft := self.folder / "draft").write_text(fingerprint)
            draft.replace(mark)
        self.done = size = 0
        with self.path.open("a+b") as file:
            file.seek(0)
            for line in file:
                if line.endswith(b"\n"):
                    self.done, size = self.done + 1, size + len(line)
            file.truncate(size)  # a kill can cut the last line

    def append(self, lines: Iterable[str]) -> None:
        text = "".join(f"{line}\n" for line in lines)
        try:
            with self.path.open("ab") as file:
                file.write(text.encode())
        except OSError as error:
            self.lock.release()
            raise OSError(
                f"Could not write {self.path}: {error.strerror}. What was written is kept; the same command goes on."
            ) from None

    def __iter__(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            yield from file

    def finish(self) -> None:
        (self.folder / "fingerprint").unlink()
        self.lock.release()
        shutil.rmtree(self.folder)
