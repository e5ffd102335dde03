"""The interactive net view, as a page of its own or in a notebook."""

import html
import json

from neurosim.atomic import FilePath, atomic_writer
from neurosim.describe.parameters import checked
from neurosim.errors import ValidationError
from neurosim.view.captures import Viewable, by_name
from neurosim.view.content import MEGABYTES, page_content
from neurosim.view.pages import render


class NetView:
    """A page on which to play, scrub and probe a network. A notebook shows it inline.

    Args:
        shown: A recording, a capture or a simulator, or a dict of them to switch between.
        megabytes: How much room the values may take. Beyond that they are thinned.

    Attributes:
        html: The whole page, which needs no other file and no network.
        notices: What was thinned or left out to make it fit. The page says so too.
    """

    def __init__(self, shown: Viewable, *, megabytes: float = MEGABYTES) -> None:
        captures = by_name(shown)
        content = page_content(captures, checked(megabytes, float, "megabytes", low=0.05, high=200))
        self._name = json.loads([*captures.values()][-1].attrs["network"])["name"]
        self.html = render("net_page.html", name=self._name, content=content)
        self.notices = list(dict.fromkeys(n for c in content["captures"] for n in c["notices"]))

    def save(self, path: FilePath) -> None:
        if not str(path).lower().endswith((".html", ".htm")):
            raise ValidationError(f"The name of a page must end in .html, not {path}.")
        with atomic_writer(path) as file:
            file.write(self.html.encode())

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and keys apart from the notebook's.
        return (
            f'<iframe title="Net view" style="width: 100%; height: 720px; border: 0" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<NetView of {self._name!r}, {len(self.html) / 1e6:.1f} MB: save('view.html')>"
