"""Holds the page in a notebook, and carries its requests over the notebook's own connection."""

from pathlib import Path
from typing import Any

import anywidget
import traitlets

from neurosim.live.worker import Worker


class Widget(anywidget.AnyWidget):
    _esm = Path(__file__).with_name("widget.js").read_text(encoding="utf-8")
    page = traitlets.Unicode().tag(sync=True)

    def __init__(self, page: str, worker: Worker) -> None:
        super().__init__(page=page)

        def answer(widget: Any, message: Any, buffers: Any) -> None:
            # Sent from the thread that asked, as Colab and marimo require.
            widget.send({"id": message["id"], "reply": worker.ask(message["request"]).result()})

        self.on_msg(answer)
