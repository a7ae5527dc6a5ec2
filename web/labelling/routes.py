"""The routes of the labelling page. A photo is named by its position, so no request holds a path."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import Response

from ...datasets.labels.sidecar import KINDS, LabelError, PhotoLabels, read_labels
from ...vision.inputs.images import load_photo
from ...vision.inputs.jpeg import jpeg_of
from ...vision.inputs.paths import readable
from ...vision.inputs.photo import PhotoError
from ..server.app import Refused, site
from ..table.view import Json, kind_rules
from .album import Album, doubt_of, version_of


class Saved(PhotoLabels):
    version: str  # of the labels that the user started from


def labelling_app(album: Album) -> FastAPI:
    app = site("labelling.html", LabelError, PhotoError)

    def photo_at(number: int) -> Path:
        if not 0 <= number < len(album.photos):
            raise Refused("This photo is not here.", 404)
        return album.photos[number]

    @app.get("/api/photos")
    def list_photos() -> Json:
        """The least certain first, and the confirmed ones last."""
        photos: list[Json] = []
        for number, photo in enumerate(album.photos):
            labels = read_labels(photo) or PhotoLabels()
            name = readable(photo.relative_to(album.folder).as_posix())
            photos.append(
                {"number": number, "name": name, "confirmed": labels.confirmed, "doubt": doubt_of(labels)}
            )
        photos.sort(key=lambda photo: (photo["confirmed"], -photo["doubt"]))
        return {"photos": photos, "kinds": KINDS, "rules": kind_rules()}

    @app.get("/api/photos/{number}/image")
    def image(number: int) -> Response:
        return Response(jpeg_of(load_photo(photo_at(number)).pixels), media_type="image/jpeg")

    @app.get("/api/photos/{number}")
    def labels(number: int) -> Json:
        tree = album.tree_of(photo_at(number))
        own = tree.pop(photo_at(number))
        others = sorted(
            (one for labels in tree.values() for one in labels.labels), key=lambda one: one.source != "model"
        )
        return {
            "labels": own.labels,
            "confirmed": own.confirmed,
            "version": version_of(own),
            "elsewhere": {label.id: label.model_dump(include={"kind", "on", "source"}) for label in others},
            "rejected": [piece for labels in (own, *tree.values()) for piece in labels.rejected],
        }

    @app.put("/api/photos/{number}")
    def save(number: int, saved: Saved) -> Json:
        proposed_in = album.save(photo_at(number), saved.version, saved.labels, saved.confirmed)
        return labels(number) | {"proposed_in": proposed_in}

    return app
