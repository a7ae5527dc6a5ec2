"""Write the static site."""

import base64
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

from ... import __version__
from ...system.files import write_whole
from ...vision.detection.peak_layer import with_whole_maps
from ...vision.inputs.paths import InputError
from ..table.view import setup
from . import runtimes
from .packs import Files, compressed, tar_pack, with_bytecode

PACKAGE = Path(__file__).parents[2]
STATIC = PACKAGE / "web/static"
# Left out of Pyodide, to save the download. All other modules go, even those that cannot be imported there.
LAPTOP_ONLY = ("commands", "datasets", "evaluation", "syntyma", "labelling", "server")
LISTING = "kunugi-files.json"  # of all that a build wrote, so that the next one deletes nothing else
WORKER = "service-worker.js"  # it serves only what lies beside or below it

_APP = '<script type="module" src="static/table/app.js"></script>'
_POLICY = (
    "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; img-src 'self' blob:; "
    "media-src 'self' blob:; base-uri 'none'; form-action 'none'"
)
_HEAD = f"""\
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<link rel="manifest" href="manifest.json">
<link rel="apple-touch-icon" href="static/site/icon-192.png">
<link rel="stylesheet" href="static/site/site.css">
<script defer src="static/site/boot.js"></script>"""
_MANIFEST = {
    "name": "Kunugi",
    "description": "Scores a game of Tales of Kunugi from photos of its tree.",
    "start_url": "./",
    "display": "standalone",
    "background_color": "#f6f1e5",
    "theme_color": "#2f5d46",
    "icons": [
        {"src": f"static/site/icon-{side}.png", "sizes": f"{side}x{side}", "purpose": "any maskable"}
        for side in (192, 512)
    ],
}


def check_folder(out: Path) -> None:
    """Raises `InputError` if a site cannot go there."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give --out a folder.")
    if (out / "index.html").exists() and not (out / LISTING).exists():
        raise InputError(
            f"{out} holds another site, whose index.html would be lost. Give --out a new folder."
        )


def build_site(out: Path, model: Path) -> int:
    """Write the site with this detector, in place of an earlier one. Gives its bytes. Raises `FetchError`."""
    out.mkdir(parents=True, exist_ok=True)
    files = _site_files(model)
    listing = out / LISTING
    earlier = listing.read_text(encoding="utf-8") if listing.exists() else ""
    stale = [
        file
        for folder in ("static", "runtimes", "packs", "licences")
        for file in (out / folder).rglob("*")
        if (path := file.relative_to(out).as_posix()) not in files and json.dumps(path) in earlier
    ]
    write_whole(listing, json.dumps(list(files), indent=0))
    for path, content in files.items():
        (out / path).parent.mkdir(parents=True, exist_ok=True)
        write_whole(out / path, content)
    for file in stale:
        file.unlink()
    return sum(map(len, files.values()))


def python_files() -> Files:
    """The modules and their data, by their paths from the folder that holds the package."""
    patterns = ["__init__.py", "models/weights/*", "web/static/common/*.css"]
    patterns += [f"{folder.relative_to(PACKAGE).as_posix()}/*.*" for folder in _packages(PACKAGE)]
    found = _read(PACKAGE, "kunugi", *patterns)
    return {path: content for path, content in found.items() if not path.endswith((".pt", ".onnx", ".md"))}


def _packages(folder: Path) -> Iterator[Path]:
    for marker in sorted(folder.glob("*/__init__.py")):
        if marker.parent.name not in LAPTOP_ONLY:
            yield marker.parent
            yield from _packages(marker.parent)


def _read(folder: Path, prefix: str, *patterns: str) -> dict[str, bytes]:
    return {
        f"{prefix}/{file.relative_to(folder).as_posix()}": file.read_bytes()
        for pattern in patterns
        for file in sorted(folder.glob(pattern))
    }


def _integrity(content: bytes) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(content).digest()).decode()


def _site_files(model: Path) -> Files:
    """In the order of writing: the page and its service worker last, when all that they name is there."""
    own = {f"{runtimes.SITE_PACKAGES}/{path}": content for path, content in python_files().items()}
    packs = {
        **runtimes.packs(),
        "kunugi": tar_pack(with_bytecode(own, runtimes.npm_files("pyodide"), keep_source=True)),
        "model": compressed(with_whole_maps(model.read_bytes())),
    }
    # Not named .gz, which some hosts would have the browser unpack on its own.
    paths = {
        name: f"packs/{name}-{hashlib.sha256(pack).hexdigest()[:12]}.bin" for name, pack in packs.items()
    }
    large = {paths[name]: pack for name, pack in packs.items()}
    facts = {
        "packs": {name: {"path": paths[name], "size": len(pack)} for name, pack in packs.items()},
        "lock": runtimes.pyodide_lock(),
        "packages": runtimes.SITE_PACKAGES,
        "release": __version__,
        "setup": setup(),
    }
    small = _read(STATIC, "static", "common/*", "table/*", "site/*")
    worker = small.pop(f"static/site/{WORKER}")
    small |= {
        **runtimes.scripts(),
        "static/site/site.js": f"export const site = {json.dumps(facts)};\n".encode(),
        "manifest.json": json.dumps(_MANIFEST, indent=1).encode(),
        "index.html": (STATIC / "table.html").read_text(encoding="utf-8").replace(_APP, _HEAD).encode(),
    }
    hashes = [{path: _integrity(content) for path, content in some.items()} for some in (small, large)]
    return {
        ".nojekyll": b"",
        **runtimes.licences(),
        **_read(PACKAGE / "models", "licences/kunugi", "README.md"),  # the model card, with its credits
        **large,
        **small,
        WORKER: f"const [SMALL, PACKS] = {json.dumps(hashes)};\n".encode() + worker,
    }
