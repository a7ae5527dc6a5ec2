"""Files are written whole, and are on the disk before the call returns."""

import errno
import os
from pathlib import Path

import pytest

from kunugi.system import files


def test_the_content_is_synced_before_it_takes_the_name_and_the_folder_after(tmp_path, monkeypatch):
    path, named = tmp_path / "game.json", []
    monkeypatch.setattr(os, "fsync", lambda descriptor: named.append(path.exists()))
    files.write_whole(path, "木")
    assert (named, path.read_text(encoding="utf-8")) == ([False, True], "木")


@pytest.mark.parametrize(("refusals", "content"), [(3, "new"), (99, "old")])
def test_a_file_that_windows_holds_open_is_waited_for_and_never_lost(
    tmp_path, monkeypatch, refusals, content
):
    path, replace, tries = tmp_path / "scores.csv", Path.replace, iter(range(1000))
    path.write_text("old")

    def refusing(source, target):
        if next(tries) < refusals:
            raise PermissionError(errno.EACCES, "Access is denied", str(source))
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(files, "PAUSES", (0,) * 6)
    if content == "new":
        files.write_whole(path, "new")
    else:
        with pytest.raises(PermissionError, match=r"scores\.csv"):
            files.write_whole(path, "new")
    assert (path.read_text(), list(tmp_path.iterdir())) == (content, [path])
