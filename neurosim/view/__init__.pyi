from .captures import before_and_after as before_and_after
from .captures import capture as capture
from .files import load_captures as load_captures
from .files import save_captures as save_captures
from .net_view import NetView as NetView
