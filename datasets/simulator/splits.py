"""Three groups of simulated trees that share no seed and no artist.

Models are trained on the first, settings are chosen on the second, and figures are reported on the third.
"""

from dataclasses import dataclass

from ...system.packages import NpmPackage

_PINS = {
    "noto": (
        "1.2.9",
        "DQiuXENbun41ch+XPSV55H9FaWKpHTyz46YIKtSaKYD4fIDDzL1tR6H4np/T38jfrTAeI3rcKF0mqHYeZVAuaw==",
    ),
    "twemoji": (
        "1.2.5",
        "uKpuIEV0v6K5BW3Mjdyl+XKFVAbbcPxAgifKvEMtZoUZB5+YiY5zaMm2uNNCxyXzAWU9yNLlj41WU6/mvgALsw==",
    ),
    "game-icons": (
        "1.2.4",
        "/HDDZxowXgDJcOEwPspUCq5RuDdl25OyZKdtxqqiPJQNTrWIym7r4StLzIVs77DyNzOWWhH5wDqwYR3WHeDfkg==",
    ),
    "fxemoji": (
        "1.2.2",
        "UAasRaxzFUKfIGSmLwnoarsssA4LX0VLLuEmplIqM6ZNQqIQRtav8tZ4H1neTlBreXuMQyAifr5jP4kn78DpiQ==",
    ),
    "emojione": (
        "1.2.3",
        "T9+T3HIbJNLKKsmxYKlaYhvnHYkz/HNYTV7SHCXVZPfeUi4FqskY70YeN8yYAZT8cCv7w5vJxS4Q1m8zb9CMMg==",
    ),
    "fluent-emoji-flat": (
        "1.2.6",
        "RY47RgPb47fYUiyrA64sIOL0+UU02s29sXpNBbIQRBUlPlfNFTKUmZDERGuxDs/7yNGWqQYvuaSYM1M4fRXlUw==",
    ),
    "openmoji": (
        "1.2.29",
        "vXdhkqcXVSO6suy+m9LbcUM3OdVyuNOtpV8/als/WqfkQIRxevL5Geb/g+6GH/Qwnq1OqksEmaDGTCmZ5nFKJQ==",
    ),
}


@dataclass(frozen=True)
class Split:
    name: str
    first_seed: int
    artists: tuple[str, ...]  # Iconify's names for sets of drawings; the model card credits them

    @property
    def packages(self) -> list[NpmPackage]:
        return [NpmPackage(f"@iconify-json/{artist}", *_PINS[artist]) for artist in self.artists]


TRAIN = Split("train", 0, ("noto", "twemoji", "game-icons", "fxemoji"))
VALIDATION = Split("validation", 900_000, ("emojione",))
TEST = Split("test", 1_000_000, ("fluent-emoji-flat", "openmoji"))
SPLITS = {split.name: split for split in (TRAIN, VALIDATION, TEST)}


def split_of(seed: int) -> Split:
    return next(split for split in (TEST, VALIDATION, TRAIN) if seed >= split.first_seed)
