"""What the site takes from others: Pyodide, ONNX Runtime, an EXIF reader, Python libraries, and licences."""

import hashlib
import io
import json
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from ...system.files import write_whole
from ...system.packages import NpmPackage, Wheel, cache_folder
from .packs import Files, compressed, with_bytecode, zip_pack

_PINS = json.loads(Path(__file__).with_name("pins.json").read_text(encoding="utf-8"))
NPM = {name: NpmPackage(name, **pin) for name, pin in _PINS["npm"].items()}
# MarkupSafe has no wheel for browsers, but any of its wheels holds a pure Python version too.
WHEELS = [
    Wheel(name, **{"python": _PINS["python"], "platform": _PINS["platform"], **pin})
    for name, pin in _PINS["wheels"].items()
]
SITE_PACKAGES = f"lib/python{_PINS['python']}/site-packages"

_SCRIPTS = {
    "pyodide": ["pyodide.mjs", "pyodide.asm.mjs"],
    "onnxruntime-web": ["dist/ort.wasm.min.mjs", "dist/ort-wasm-simd-threaded.mjs"],
    "exifr": ["dist/full.esm.mjs"],
}
_BINARIES = {
    "python": ("pyodide", "pyodide.asm.wasm"),
    "detector": ("onnxruntime-web", "dist/ort-wasm-simd-threaded.wasm"),
}
_UNUSED = re.compile(
    r"/(tests|f2py|include|_examples)/|\.(pyi|pxd|a|c)$|_tests\.|linux-gnu\.so$|\.dist-info/"
)
# Licences whose text is not in their package: the standard one, and whose work it covers.
_NAMED_LICENCES = {
    "kunugi": {"AGPL-3.0-only": "Kunugi. Its Python source is in packs/kunugi-*.bin, a gzipped tar file."},
    "pyodide": {
        "MPL-2.0": "Pyodide, by the Pyodide contributors and Mozilla.\n"
        "Its source code is at https://github.com/pyodide/pyodide.",
        "Python-2.0.1": "CPython, as a part of Pyodide. Copyright (c) 2001 Python Software Foundation.",
    },
    "onnxruntime-web": {"MIT": "ONNX Runtime Web. Copyright (c) Microsoft Corporation."},
}


@cache
def npm_files(name: str) -> Files:
    with tarfile.open(NPM[name].fetch()) as tar:
        return {
            member.name.removeprefix("package/"): file.read()
            for member in tar
            if not member.name.endswith(".map") and (file := tar.extractfile(member))
        }


def _unzipped(content: bytes) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        yield from ((name, archive.read(name)) for name in archive.namelist() if not name.endswith("/"))


def pyodide_lock() -> dict[str, object]:
    """Pyodide's list of packages to fetch, with none in it."""
    return {"info": json.loads(npm_files("pyodide")["pyodide-lock.json"])["info"], "packages": {}}


def scripts() -> Files:
    """Named `.js`, since some hosts do not know `.mjs` for a script."""
    return {
        f"runtimes/{Path(path).stem}.js": npm_files(name)[path]
        for name, paths in _SCRIPTS.items()
        for path in paths
    }


def packs() -> Files:
    """By name. They depend on nothing but the pins and the code that makes them, so they are made once."""
    recipe = hashlib.sha256(
        b"".join(
            Path(__file__).with_name(name).read_bytes() for name in ("pins.json", "packs.py", "runtimes.py")
        )
    ).hexdigest()[:12]

    def kept(name: str, make: Callable[[str], bytes]) -> bytes:
        if not (file := cache_folder() / f"site-{name}-{recipe}.gz").exists():
            write_whole(file, make(name))
        return file.read_bytes()

    return {**{name: kept(name, _binary) for name in _BINARIES}, "libraries": kept("libraries", _libraries)}


def _binary(name: str) -> bytes:
    package, path = _BINARIES[name]
    return compressed(npm_files(package)[path])


def _libraries(_: str) -> bytes:
    pyodide = npm_files("pyodide")
    files = dict(_unzipped(pyodide["python_stdlib.zip"]))
    for wheel in WHEELS:
        for path, content in _unzipped(wheel.fetch().read_bytes()):
            if not _UNUSED.search(path):
                files[path] = content
    return zip_pack(with_bytecode(files, pyodide, keep_source=False))


def licences() -> Files:
    found = {"licences/exifr/LICENSE": npm_files("exifr")["LICENSE"]}
    for name, named in _NAMED_LICENCES.items():
        for licence, notice in named.items():
            text = json.loads(npm_files("spdx-license-list")[f"licenses/{licence}.json"])["licenseText"]
            text = text.replace("Copyright (c) <year> <copyright holders>\n\n", "")
            found[f"licences/{name}/LICENSE-{licence}.txt"] = f"{notice}\n\n{text}".encode()
    for wheel in WHEELS:
        for path, content in _unzipped(wheel.fetch().read_bytes()):
            if own := re.search(r"\.dist-info/licenses/(.+)", path):
                found[f"licences/{wheel.name}/{own[1]}"] = content
    return found
