"""Writing files whole or not at all."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from shapestride.layout.errors import LayoutError


def write_whole(contents: Mapping[Path, bytes]) -> None:
    """Write each file beside its place, and move them all in only once every one is complete.

    A file that is replaced keeps its mode and its other names. A stream, such as /dev/stdout, is added to.
    """
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            if path.is_dir() or (path.exists() and not os.access(path, os.W_OK)):
                raise LayoutError(f"cannot write {path}: it is {'a folder' if path.is_dir() else 'read-only'}")
            if not is_stream(path):
                drafts[path] = draft = path.resolve().with_name(f".{os.urandom(6).hex()}.draft")
                draft.touch()
                if path.exists():
                    shutil.copymode(path, draft)
                draft.write_bytes(content)
        for path in sorted(contents, key=drafts.__contains__):  # Streams go first, as they can still fail.
            if path not in drafts:
                descriptor = _descriptor(path)
                with open(path, "ab") if descriptor is None else open(descriptor, "wb", closefd=False) as stream:
                    stream.write(contents[path])
            elif path.exists() and path.stat().st_nlink > 1:
                path.write_bytes(contents[path])
            else:
                drafts[path].replace(path.resolve())
    except (LayoutError, BrokenPipeError):
        raise
    except (OSError, ValueError) as error:
        raise LayoutError(f"cannot write {path}: {getattr(error, 'strerror', error)}") from None
    finally:
        for draft in filter(os.path.exists, drafts.values()):
            draft.unlink()


def write_into(folder: Path, contents: Mapping[str, bytes], kept: Path | None = None) -> None:
    """`write_whole`, into a folder that is made if need be. The file `kept` may not be among those replaced."""
    if kept and any((folder / name).resolve() == kept.resolve() for name in contents):
        raise LayoutError(f"writing into {folder} would replace {kept}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LayoutError(f"cannot make the folder {folder}: {error.strerror}") from None
    write_whole({folder / name: content for name, content in contents.items()})


def is_stream(path: Path) -> bool:
    """Whether `path` is a pipe, a device or a descriptor, which cannot be replaced as a file can."""
    return path.exists() and (not path.is_file() or _descriptor(path) is not None)


def _descriptor(path: Path) -> int | None:
    """The open descriptor that a path such as /dev/stdout or /dev/fd/3 stands for."""
    while path.parent.resolve() != Path("/dev/fd").resolve():
        if not path.is_symlink():
            return None
        path = path.parent / path.readlink()
    return int(path.name)
