"""Fills the HTML templates that lie beside this file. Every value is escaped."""

from typing import Any

import jinja2


def templates(*packages: str) -> jinja2.Environment:
    """Return the templates of these packages, which may extend and include the view's."""
    loaders = [jinja2.PackageLoader(package, ".") for package in (*packages, "neurosim.view")]
    return jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


_TEMPLATES = templates()


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)
