"""Writing files whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from .errors import LayoutError


def write_whole(contents: Mapping[Path, bytes]) -> None:
    """Write each file beside its place, and move them all in only once every one is complete."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            if path.is_dir():
                raise LayoutError(f"cannot write {path}: it is a folder")
            if path.exists() and not path.is_file():  # A pipe or a device, such as /dev/stdout, cannot be replaced.
                path.write_bytes(content)
                continue
            target = path.resolve()
            drafts[target] = target.with_name(f".{os.urandom(6).hex()}.draft")
            drafts[target].write_bytes(content)
        for path, draft in drafts.items():
            draft.replace(path)
    except (OSError, ValueError) as error:
        for draft in filter(Path.exists, drafts.values()):
            draft.unlink()
        raise (
            error
            if isinstance(error, LayoutError)
            else LayoutError(f"cannot write {path}: {getattr(error, 'strerror', error)}")
        ) from None
