"""The live view, in a notebook or in a browser of its own."""

import contextlib
import functools
import logging
import webbrowser
from collections.abc import Mapping, Sequence
from typing import Any

from neurosim.describe.parameters import checked
from neurosim.describe.trials import Task, as_trials
from neurosim.errors import NeurosimError
from neurosim.live.server import Server
from neurosim.live.session import Session
from neurosim.live.worker import Worker
from neurosim.run.simulator import Simulator
from neurosim.view.pages import templates

logger = logging.getLogger("neurosim")


class LiveView:
    """A page on which to step, change and watch a simulator. A notebook shows it inline.

    Args:
        sim: The simulator. The view runs and changes this very one, until a restart.
        task: What it trains on and is tested on. Without one, you draw the inputs.
        tasks: More tasks to choose from, by name. Testing starts with the one named "test".
        parameters: Addresses to list first, such as "Hidden.inhibition.gi" or "*.rule.lrate".
        notes: Texts to show above the network, such as an exercise.
        learn: Whether it opens in training, rather than in testing.
        epochs: A run stops at each multiple of this many epochs.
        until_clean: As in `Simulator.train`.
        until_streak: Likewise.
    """

    def __init__(
        self,
        sim: Simulator,
        task: Task | None = None,
        *,
        tasks: Mapping[str, Task] | None = None,
        parameters: Sequence[str] = (),
        notes: Sequence[str] = (),
        learn: bool = True,
        epochs: int | None = None,
        until_clean: int | None = None,
        until_streak: int | None = None,
    ) -> None:
        named = ({} if task is None else {"task": task}) | dict(tasks or {})
        self._session = Session(
            checked(sim, Simulator, "sim"),
            {
                str(name): each if callable(each) else as_trials(each)
                for name, each in named.items()
            },
            checked(parameters, tuple[str, ...], "parameters"),
            checked(epochs, int | None, "epochs", low=1),
            {"until_clean": until_clean, "until_streak": until_streak},
        )
        self._session.stepper.learn = checked(learn, bool, "learn") and bool(named)
        self._worker = Worker(self._session)
        page = templates(__package__).get_template("live.html")
        self._page = page.render(
            name=sim.network.name, notes=checked(notes, tuple[str, ...], "notes")
        )

    @property
    def sim(self) -> Simulator:
        """The simulator on show. A run is stopped first, as two threads cannot share one."""
        self._worker.stop()
        return self._session.sim

    @property
    def python(self) -> str:
        """The changes made on the page, as lines of Python."""
        return self._session.changes.as_python()

    def server(self, port: int = 0) -> Server:
        """Serve the page in the background. The result has a `url` and a `close()`."""
        return Server(self._page, self._worker, checked(port, int, "port", low=0, high=65535))

    def serve(self, port: int = 0, *, browser: bool = True) -> None:
        """Print the page's address, open it, and serve it until Ctrl-C."""
        with self.server(port) as server, contextlib.suppress(KeyboardInterrupt):
            print(server.url, flush=True)
            logger.info("Closing the tab loses nothing. Ctrl-C ends the run.")
            if browser:
                webbrowser.open(server.url)
            server.wait()
        self._worker.stop()
        if self.python:
            logger.info("Your changes:\n%s", self.python)

    @functools.cached_property
    def _widget(self) -> Any:
        try:
            from neurosim.live.widget import Widget
        except ModuleNotFoundError as error:
            raise NeurosimError(
                "In a notebook the live view needs the extra `notebook`: pip install anywidget. "
                "Without it, call .serve()."
            ) from error
        return Widget(self._page, self._worker)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self._widget._repr_mimebundle_(**options)

    def _display_(self) -> Any:
        """What marimo shows."""
        return self._widget

    def __repr__(self) -> str:
        return f"<LiveView of {self._session.sim.network.name!r}: serve()>"
