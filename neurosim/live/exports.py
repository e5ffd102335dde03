"""The files with which a user leaves."""

import base64
import re
import tempfile
from pathlib import Path
from typing import Literal

from neurosim.live.session import Session
from neurosim.plot.synapses import with_weights
from neurosim.view.net_view import NetView


def export(session: Session, kind: Literal["checkpoint", "page", "python"]) -> dict[str, str]:
    """Return a file's name and bytes. The browser saves it, so a page can name no path here."""
    sim = session.sim
    if kind == "python":
        suffix, data = "-changes.py", session.changes.as_python().encode()
    elif kind == "page":
        session.glimpse()
        suffix, data = ".html", NetView(with_weights(session.history.data(), sim)).html.encode()
    else:
        with tempfile.TemporaryDirectory() as folder:
            sim.save(path := Path(folder, "live.nsim"))
            suffix, data = ".nsim", path.read_bytes()
    name = re.sub(r"\W+", "-", sim.network.name).strip("-") or "network"
    return {"name": name + suffix, "base64": base64.b64encode(data).decode()}
