"""What the classic mechanisms ask of the layers and signals that they link."""

from neurosim import Layer, Signal, Site, ValidationError


def require_stripes(site: Site, *others: Layer | Signal) -> None:
    """Refuse layers and signals that differ from the site's part in their number of stripes."""
    for other in others:
        if _stripes(other) != _stripes(site.part):
            raise ValidationError(
                f"{site.address} serves {_stripes(site.part)} stripes, but {other.name} has "
                f"{_stripes(other)}. A layer needs a pool for each, and a signal a value."
            )


def _stripes(part: Layer | Signal) -> int:
    return part.size if isinstance(part, Signal) else part.pools
