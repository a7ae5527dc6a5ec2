"""Rows as a CSV file that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

# Where a formula would start, in a spreadsheet that splits lines at semicolons or tabs and so ignores quotes.
_LATER_FORMULA = re.compile(r"(?<=[;\t\r\n])(?=[ \"]*[=+\-@])")


def csv_of(rows: Iterable[Mapping[str, object]], columns: Sequence[str]) -> bytes:
    """With a byte-order mark, by which Excel knows UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerow(columns)
    for row in rows:
        cells = [_inert(row.get(column), first=column == columns[0]) for column in columns]
        splits = re.search("[;\t]", "".join(map(str, cells)))
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC if splits else csv.QUOTE_MINIMAL).writerow(cells)
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _inert(value: object, first: bool) -> object:
    """A cell of which a spreadsheet will run no part. Quotes alone protect the first of a line."""
    if not isinstance(value, str):
        return value
    apostrophe = "'" * value.lstrip().startswith(("=", "+", "-", "@"))
    return apostrophe + (value if first else _LATER_FORMULA.sub("'", value))
