"""Writing files safely."""

from pathlib import Path


def write_whole(path: Path, content: str | bytes) -> None:
    """Write a file so that, whenever the program stops, it is the old one or the new one."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
