"""Sends a live view the requests that its page would."""

import json
import time


def ask(view, command="look", look=None, **arguments):
    request = json.dumps({"do": command, "with": arguments, "look": look or {}})
    return json.loads(view._worker.ask(request).result())


def wait_for_run(view, seconds):
    end = time.monotonic() + seconds
    while view._session.run and time.monotonic() < end:
        time.sleep(0.005)


def do(view, command="look", look=None, **arguments):
    """Return the frame after a command that must succeed, and after any run that it starts."""
    reply = ask(view, command, look, **arguments)
    while "error" not in reply and reply["frame"]["running"]:
        wait_for_run(view, reply["wait"])
        reply = ask(view, look=look)
    assert "error" not in reply, reply["error"]
    return reply["frame"]
