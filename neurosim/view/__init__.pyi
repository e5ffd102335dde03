from .captures import before_and_after as before_and_after
from .captures import capture as capture
