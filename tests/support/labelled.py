"""Labelled photos, and the commands that work on them."""

from pictures import picture
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.datasets.labels.sidecar import Label, PhotoLabels, read_labels, write_labels

TWIG = Label(
    id="t",
    kind="twig",
    box=(0.1, 0.2, 0.5, 0.4),
    points=((0.3, 0.3, 2), (0.1, 0.4, 1), None),
    on=("trunk",),
    source="user",
)
LANTERN = Label(
    id="light",
    kind="lantern",
    box=(0.4, 0.3, 0.5, 0.5),
    points=((0.45, 0.4, 2), (0.45, 0.3, 1), (0.45, 0.5, 2)),
    on=("t",),
    source="user",
)
TWIG_LINE = "0 0.3 0.3 0.4 0.2 0.3 0.3 2 0.1 0.4 1 0 0 0\n"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def labelled(path, labels=(TWIG,), confirmed=True, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    picture(seed).save(path)
    write_labels(path, PhotoLabels(labels=list(labels), confirmed=confirmed))
    return path


def shape(label):
    return label.kind, label.box, label.points


def by_id(photo):
    return {label.id: label for label in read_labels(photo).labels}


def contents(folder):
    return {
        file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()
    }
