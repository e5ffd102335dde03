import inspect

import pytest

import neurosim as ns
from neurosim import leabra
from neurosim.describe.descriptions import descriptions
from neurosim.models import abl, pbwm
from neurosim.models.pbwm import chelian, classic

MODULES = (ns, leabra, pbwm, chelian, classic, abl)
EXPORTED = (getattr(m, name) for m in MODULES for name in m.__all__)
GROUPS = {each for each in EXPORTED if inspect.isclass(each) and issubclass(each, ns.Parameters)}


@pytest.mark.parametrize("kind", sorted(GROUPS, key=str), ids=lambda kind: kind.__name__)
def test_every_parameter_is_described(kind):
    assert not [name for name, text in descriptions(kind).items() if not text]


def test_a_subclass_inherits_descriptions():
    assert descriptions(leabra.AverageKWTA)["q"].endswith("Higher is sparser.")
