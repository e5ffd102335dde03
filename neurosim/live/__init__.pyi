from .live_view import LiveView as LiveView
