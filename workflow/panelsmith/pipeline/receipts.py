"""What a job left behind. Only a file that a receipt lists, and that is still as it was written, is ever removed."""

import re
import shutil
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from panelsmith.storage import atomic, load_or, save

NAME, READY = "receipt.json", "ready"
# Published files that stay under work/ too: figures for Snakemake's own report, and the Word file to tell edits by.
_KEPT = re.compile(r"figures/.*\.svg|.*\.docx")


@dataclass(frozen=True)
class Receipt:
    """`digest` is that of the stamp under which the job last ended well, and empty from the time that it starts again.

    `work` has the checksum of each file for other jobs, and `published` of each copy for the user. Paths start at the
    folder that holds `work/`.
    """

    digest: str = ""
    work: Mapping[str, int] = field(default_factory=dict)
    published: Mapping[str, int] = field(default_factory=dict)

    def is_whole(self, folder: Path) -> bool:
        """A user may edit their copy. No other file may have changed, and none be gone."""
        return all((folder / name).exists() for name in self.published) and all(
            _checksum(folder / name) == checksum for name, checksum in self.work.items()
        )


def read_receipt(stamps: Path) -> Receipt:
    """`stamps` is a job's own folder of stamps."""
    return load_or(stamps / NAME, Receipt, Receipt())


def write_receipt(stamps: Path, receipt: Receipt) -> None:
    with atomic(stamps / NAME) as partial:
        save(partial, Receipt, receipt)


def revoke(stamps: Path) -> None:
    write_receipt(stamps, replace(read_receipt(stamps), digest=""))


def checksums(folder: Path, paths: Iterable[Path]) -> dict[str, int]:
    """Of each file among or below `paths`."""
    files = (file for path in paths for file in (path, *sorted(path.rglob("*"))) if file.is_file())
    return {file.relative_to(folder).as_posix(): _checksum(file) for file in files}


def publish(source: Path | None, folder: Path, earlier: Mapping[str, int], beside: Iterable[Path]) -> dict[str, int]:
    """Move all that is below `source` into `folder`, and remove the `earlier` files that are no longer among those.

    The files `beside` them are there already, and are to go in the same way.
    """
    current = checksums(source, [source]) if source else {}
    for name in current:
        with atomic(folder / name) as partial:
            (shutil.copyfile if _KEPT.fullmatch(name) else shutil.move)(f"{source}/{name}", partial)
    current |= checksums(folder, beside)
    withdraw(folder, {name: checksum for name, checksum in earlier.items() if name not in current})
    return current


def withdraw(folder: Path, copies: Mapping[str, int]) -> None:
    for name, checksum in copies.items():
        if _checksum(path := folder / name) == checksum:
            path.unlink()
            if not any(path.parent.iterdir()):
                path.parent.rmdir()


@contextmanager
def made_ready(stamp: Path) -> Iterator[Path]:
    """A folder for outputs that are made ahead of the job with this stamp. Only the latest such folder is kept."""
    folder = stamp.with_name(READY)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    yield folder
    write_receipt(folder, Receipt(stamp.stem, checksums(folder, [folder])))


def take_ready(stamp: Path, target: Path) -> bool:
    """Move them to `target`, if they were made under this very stamp and are whole."""
    folder = stamp.with_name(READY)
    receipt = read_receipt(folder)
    if whole := receipt.digest == stamp.stem and receipt.is_whole(folder):
        for name in receipt.work:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(folder / name, target / name)
    shutil.rmtree(folder, ignore_errors=True)
    return whole


def _checksum(path: Path) -> int:
    """-1 where there is no such file."""
    if not path.is_file():
        return -1
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
