"""Photos in, a tree out.

Data moves through the folders in this order: `inputs`, `detection`, `cameras`, `association`,
`reconstruction` and `graph`. `pipeline` joins the steps after detection, and `reader` puts the files and
the model before them.
"""

from .inputs.paths import InputError
from .reader import Reader, read
from .reading import Mark, NoTreeError, Place, Reading, View

__all__ = ["InputError", "Mark", "NoTreeError", "Place", "Reader", "Reading", "View", "read"]
