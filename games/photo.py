"""One photo of a game, with its pixels and what the detector saw in it."""

import secrets
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import BaseModel, Field, PositiveInt, StringConstraints

from ..vision.inputs.metadata import without_metadata
from .refused import Refused

if TYPE_CHECKING:
    from ..vision.detection.prediction import Prediction
    from ..vision.inputs.photo import Photo

ID = "[0-9a-f]{12}"  # of a game, a photo or a reading; each is part of a file's name
SMALL_SIDE = 960  # pixels, of the copy in lists and in the score sheet
PARTS = {"photo": "jpg", "small": "jpg", "prediction": "bin"}  # a photo's files, and their suffixes

Id = Annotated[str, StringConstraints(pattern=f"^{ID}$")]
Content = bytes | Path  # in memory, or on the disk until it is needed


def new_id() -> str:
    return secrets.token_hex(6)


def bytes_of(content: Content | None) -> bytes | None:
    """None if there is no such file."""
    with suppress(FileNotFoundError):
        return content.read_bytes() if isinstance(content, Path) else content
    return None


class GamePhoto(BaseModel):
    """Its JPEGs are upright and hold no metadata. It may lack the small one, and the prediction."""

    id: Id = Field(default_factory=new_id)
    name: str
    width: PositiveInt
    height: PositiveInt
    focal: float | None
    digest: str  # of the pixels
    number: int = 0  # grows with each photo that a game gets
    blurred: bool = False
    stray: bool = False  # a batch found it next to this game, but could not place it
    files: dict[str, Content] = Field(default={}, exclude=True, repr=False)  # by part

    def paths_in(self, folder: Path, prefix: str = "") -> dict[str, Path]:
        return {part: folder / f"{prefix}{part}-{self.id}.{suffix}" for part, suffix in PARTS.items()}

    def with_files(self, **files: Content) -> "GamePhoto":
        return self.model_copy(update={"files": self.files | files})

    def jpeg(self, small: bool = False) -> bytes:
        """Raises `Refused`."""
        jpeg = (bytes_of(self.files.get("small")) if small else None) or bytes_of(self.files.get("photo"))
        try:
            return without_metadata(jpeg or b"")
        except ValueError:
            raise self._damaged() from None

    def decoded(self) -> "Photo":
        """Raises `Refused`."""
        from ..vision.inputs.images import load_photo
        from ..vision.inputs.photo import PhotoError

        try:
            return load_photo(self.jpeg(), self.name)
        except PhotoError:
            raise self._damaged() from None

    def _damaged(self) -> Refused:
        return Refused(f"The photo {self.name} of this game is lost or damaged.", 410)

    def prediction(self) -> "Prediction | None":
        """None if it is missing or damaged, so that the detector must see the photo again."""
        from ..vision.detection.prediction_file import load_prediction

        with suppress(ValueError):
            return load_prediction(bytes_of(self.files.get("prediction")) or b"")
        return None

    def shows_a_tree(self) -> bool | None:
        """None without a prediction."""
        from ..vision.advice import shows_a_tree

        prediction = self.prediction()
        return shows_a_tree(prediction) if prediction else None

    def with_prediction(self, prediction: "Prediction") -> "GamePhoto":
        from ..vision.advice import LEAST_SHARPNESS
        from ..vision.detection.prediction_file import dump_prediction

        photo = self.with_files(prediction=dump_prediction(prediction))
        photo.blurred = bool(prediction.sharpness < LEAST_SHARPNESS)
        return photo


def game_photo(photo: "Photo", jpegs: dict[str, Content] | None = None) -> GamePhoto:
    """A decoded photo as a game keeps it. Unless its `jpegs` are given, Pillow encodes them."""
    if jpegs is None:
        from ..vision.inputs.jpeg import jpeg_of

        jpegs = {"photo": jpeg_of(photo.pixels), "small": jpeg_of(photo.pixels, SMALL_SIDE)}
    height, width = photo.pixels.shape[:2]
    return GamePhoto(
        name=photo.name, width=width, height=height, focal=photo.focal, digest=photo.digest, files=jpegs
    )
