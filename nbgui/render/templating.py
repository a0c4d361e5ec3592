"""The HTML builder: autoescaping Jinja templates, stored in `templates/`."""

import base64
import io
from functools import cache

import numpy as np
lazy from jinja2 import Environment, PackageLoader, StrictUndefined
lazy from PIL import Image

from nbgui.bayes.model import Array
from nbgui.formatting import elide_middle, escape_control_characters, format_count, format_percent, format_signed


def render_template(template_name: str, **variables: object) -> str:
    """Render a template. HTML and control characters are escaped in every value that it prints."""
    return _get_environment().get_template(template_name).render(variables)


def encode_png(pixels: Array, size: int | None = None) -> bytes:
    """Encode `pixels` (0 to 255; shape (height, width) or (height, width, 3)), scaled to `size` × `size` if given."""
    image = Image.fromarray(pixels.astype(np.uint8))
    if size is not None:
        image = image.resize((size, size), Image.Resampling.NEAREST)
    image.save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("nbgui.render"),
        autoescape=True,
        finalize=_escape_output_value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        base64=lambda content: base64.b64encode(content).decode(),
        elide_middle=elide_middle,
        format_count=format_count,
        format_percent=format_percent,
        format_signed=format_signed,
    )
    return environment


def _escape_output_value(value: object) -> object:
    """Escape control characters, which autoescaping keeps. A macro's output (`__html__`) is already escaped."""
    return value if hasattr(value, "__html__") else escape_control_characters(str(value))
