"""The one thread that touches a session: it answers requests, and runs on between them."""

import functools
import inspect
import json
import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from neurosim.describe.parameters import checked
from neurosim.errors import NeurosimError, UnknownNameError, ValidationError
from neurosim.live.exports import export
from neurosim.live.frames import Look, frame, variable_for
from neurosim.live.session import Session

logger = logging.getLogger("neurosim")
RUN_PER_LOOK, LEAST_WAIT = 10, 0.1
"""Between frames, a run gets this many times as long as a frame takes, and at least so many s."""


class Worker:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._thread = ThreadPoolExecutor(1, "neurosim-live")
        self._commands: dict[str, Callable[..., Any]] = {
            "look": lambda: None,
            "export": functools.partial(export, session),
            **{name: getattr(session, name) for name in session.COMMANDS},
        }
        self._is_advancing, self._failure = False, ""

    def ask(self, request: str | bytes) -> Future[str]:
        """Take the JSON `{"do": command, "with": arguments, "look": {...}}`, and answer in JSON."""
        return self._thread.submit(self._answer, request)

    def stop(self) -> None:
        self._thread.submit(self._session.stop).result()

    def _answer(self, request: str | bytes) -> str:
        session, look = self._session, Look()
        reply: dict[str, Any] = {}
        try:
            message = _read(request)
            look = Look(**checked(message.get("look", {}), dict, "look"))
            session.history.include(variable_for(session, look))
            reply["file"] = self._obey(message.get("do", "look"), message.get("with", {}))
        except Exception as error:
            reply["error"] = _explained(error)
        started = time.thread_time()
        self._guarded(session.glimpse)
        try:
            session.history.include(variable_for(session, look))  # a restart has a new history
            reply["frame"] = frame(session, look)
        except Exception as error:
            reply.setdefault("error", _explained(error))
        reply["wait"] = max(LEAST_WAIT, RUN_PER_LOOK * (time.thread_time() - started))
        if self._failure and "error" not in reply:
            reply["error"], self._failure = self._failure, ""
        self._run_on()
        return json.dumps(reply)

    def _obey(self, name: Any, arguments: Any) -> Any:
        if checked(name, str, "A command") not in self._commands:
            raise UnknownNameError("There is no command", name, self._commands)
        command = self._commands[name]
        signature = inspect.signature(command)
        try:
            given = signature.bind(**checked(arguments, dict, "with")).arguments
        except TypeError as error:
            raise ValidationError(f"Cannot {name}: {error}.") from None
        kinds = signature.parameters
        return command(**{k: checked(v, kinds[k].annotation, f"The {k}") for k, v in given.items()})

    def _guarded(self, action: Callable[[], None]) -> None:
        """Keep a run's failure for the next page that asks."""
        try:
            action()
        except Exception as error:
            self._failure = f"The run has stopped. {_explained(error)}"

    def _run_on(self) -> None:
        """Queue one slice, behind any request. An exiting Python takes none, and so ends."""
        if self._session.run and not self._is_advancing:
            self._is_advancing = True
            self._thread.submit(self._advance)

    def _advance(self) -> None:
        self._is_advancing = False
        self._guarded(self._session.advance)
        self._run_on()


def _read(request: str | bytes) -> dict[str, Any]:
    try:
        return checked(json.loads(request), dict, "A request")
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise ValidationError(f"A request must be JSON: {error}.") from None


def _explained(error: Exception) -> str:
    if isinstance(error, NeurosimError):
        return str(error)
    logger.error("The live view met an error.", exc_info=error)
    return f"{type(error).__name__}: {error}"
