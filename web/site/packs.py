"""The site's large files. Each is gzipped, so that it is small on any host and damage shows on unpacking."""

import gzip
import io
import shutil
import subprocess
import tarfile
import zipfile
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from ...system.packages import FetchError

Files = Mapping[str, bytes]  # by path

# Only Pyodide's own Python writes bytecode that it can read. Without bytecode it starts three times slower.
_COMPILER = """
import { loadPyodide } from "./pyodide.mjs";
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/files", "files");
pyodide.runPython(`
import compileall, py_compile
assert compileall.compile_dir(
    "/files", ddir="/", quiet=1, legacy=${process.argv[2]}, optimize=2,
    invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH,
)`);
"""


def compressed(content: bytes) -> bytes:
    return gzip.compress(content, 6, mtime=0)


def with_bytecode(files: Files, pyodide: Files, keep_source: bool) -> Files:
    """`pyodide` holds the files of that npm package."""
    if not (node := shutil.which("node")):
        raise FetchError("Building the site needs Node.js 18 or later. Install it.")
    with TemporaryDirectory() as scratch:
        root = Path(scratch, "files")
        write_files(Path(scratch), {**pyodide, "compile.mjs": _COMPILER.encode()})
        write_files(root, files)
        command = [node, "compile.mjs", str(not keep_source)]
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, errors="replace")
        if done.returncode:
            reason = (done.stdout + done.stderr).strip()[-600:]
            raise FetchError(f"Pyodide did not run. It needs Node.js 18 or later.\n{reason}")
        return {
            file.relative_to(root).as_posix(): file.read_bytes()
            for file in sorted(root.rglob("*"))
            if file.is_file() and (keep_source or file.suffix != ".py")
        }


def tar_pack(files: Files) -> bytes:
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w", format=tarfile.USTAR_FORMAT) as tar:
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return compressed(packed.getvalue())


def zip_pack(files: Files) -> bytes:
    """Python imports from it as it is, so it takes a third of the memory."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for path, content in files.items():
            archive.writestr(zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED)
    return compressed(packed.getvalue())


def write_files(folder: Path, files: Files) -> None:
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
