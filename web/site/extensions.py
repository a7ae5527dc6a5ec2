"""Import compiled modules from the libraries' zip. Python's own importer takes only bytecode from one."""

import sys
from importlib.machinery import EXTENSION_SUFFIXES, ExtensionFileLoader, ModuleSpec
from pathlib import Path
from types import ModuleType
from zipimport import zipimporter


class _Finder:
    def __init__(self, archive: str) -> None:
        self._archive = zipimporter(archive)

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        file = Path("/tmp", name + EXTENSION_SUFFIXES[0])
        try:
            file.write_bytes(self._archive.get_data(name.replace(".", "/") + EXTENSION_SUFFIXES[0]))
        except OSError:
            return None
        return ModuleSpec(name, _Loader(name, str(file)), origin=str(file))


class _Loader(ExtensionFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        Path(self.path).unlink()  # files are in memory here, and the browser has compiled this one
        super().exec_module(module)


def install(archive: str) -> None:
    sys.meta_path.append(_Finder(archive))
