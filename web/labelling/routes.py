"""The routes of the labelling page. A photo is named by its position, so no request holds a path."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import Response
from pydantic import BaseModel, Field

from ...datasets.labels.sidecar import KINDS, LabelError, PhotoLabels, Photos
from ...games.refused import Refused
from ...vision.inputs.images import load_photo
from ...vision.inputs.jpeg import jpeg_of
from ...vision.inputs.paths import readable
from ...vision.inputs.photo import PhotoError
from ..server.app import site
from ..table.view import Json, kind_rules
from .album import Album, faults_in, uncertainty_of, version_of


class Versioned(BaseModel):
    version: str  # in a request, of the labels that these replace
    state: PhotoLabels


class Save(BaseModel):
    photos: dict[int, Versioned] = Field(min_length=1)
    edited: int | None = None


def labelling_app(album: Album) -> FastAPI:
    app = site("labelling.html", LabelError, PhotoError)
    numbers = {photo: number for number, photo in enumerate(album.photos)}

    def photo_at(number: int) -> Path:
        if not 0 <= number < len(album.photos):
            raise Refused("This photo is not here.", 404)
        return album.photos[number]

    def name_of(photo: Path) -> str:
        return readable(photo.relative_to(album.folder).as_posix())

    def answer(photos: Photos, tree: Photos) -> Json:
        return {
            "photos": {
                numbers[photo]: Versioned(version=version_of(photo, labels), state=labels)
                for photo, labels in photos.items()
            },
            "faults": {numbers[photo]: faults for photo, faults in faults_in(tree).items()},
        }

    @app.get("/api/photos")
    def list_photos() -> Json:
        """The least certain first, then the confirmed ones, and last those that cannot be read."""
        photos: list[Json] = []
        for photo, number in numbers.items():
            listed: Json = {"number": number, "name": name_of(photo), "tree": numbers[album.trees[photo][0]]}
            try:
                labels = album.labels_of(photo)
                photos.append(listed | {"confirmed": labels.confirmed, "doubt": uncertainty_of(labels)})
            except LabelError as error:
                photos.append(listed | {"confirmed": False, "doubt": 0, "problem": readable(str(error))})
        photos.sort(key=lambda photo: ("problem" in photo, photo["confirmed"], -photo["doubt"]))
        folder = readable(str(album.folder.absolute()))
        return {"folder": folder, "photos": photos, "kinds": KINDS, "rules": kind_rules()}

    @app.get("/api/photos/{number}/image")
    def image(number: int) -> Response:
        album.labels_of(photo := photo_at(number))  # so that both requests give one reason for a missing file
        return Response(jpeg_of(load_photo(photo).pixels), media_type="image/jpeg")

    @app.get("/api/photos/{number}")
    def labels(number: int) -> Json:
        """The labels of all the photos of this one's tree."""
        photo = photo_at(number)
        tree = album.tree_of(photo) | {photo: album.labels_of(photo)}
        return answer(tree, tree)

    @app.put("/api/labels")
    def save(save: Save) -> Json:
        changes = {photo_at(number): (one.version, one.state) for number, one in save.photos.items()}
        edited = None if save.edited is None else photo_at(save.edited)
        changed, propagation, faulty = album.save(changes, edited)
        return answer(changed, album.tree_of(next(iter(changes)))) | {
            "updated": len(propagation.updated),
            "proposed": len(propagation.proposed),
            "not_placed": propagation.not_placed,
            "unconfirmed": list(map(name_of, faulty)),
        }

    return app
