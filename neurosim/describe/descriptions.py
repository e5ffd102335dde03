"""The line of documentation that stands under each parameter in its class."""

import ast
import contextlib
import functools
import inspect
import itertools
import textwrap

from neurosim.describe.parameters import Parameters


def descriptions(kind: type[Parameters]) -> dict[str, str]:
    """Return each parameter's, or "" where it has none. A subclass inherits those it leaves out."""
    found = {name: text for base in reversed(kind.__mro__) for name, text in _own(base).items()}
    return {name: found.get(name, "") for name in kind.fields()}


@functools.cache
def _own(kind: type) -> dict[str, str]:
    found = {}
    with contextlib.suppress(OSError, TypeError):  # its source is not at hand
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(kind))).body
        for statement, following in itertools.pairwise(getattr(definition, "body", ())):
            match statement, following:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = " ".join(text.split())
    return found
