"""The Jinja templates beside this file. They escape every value."""

from functools import cache
from pathlib import Path

import jinja2


@cache
def template(name: str) -> jinja2.Template:
    source = Path(__file__).with_name(name).read_text(encoding="utf-8")
    return jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(source)


def style_sheets(*names: str) -> list[str]:
    """Saved pages and the live page look alike because they share these."""
    folder = Path(__file__).parents[1] / "web/static/common"
    return [(folder / f"{name}.css").read_text(encoding="utf-8") for name in ("base", *names)]
