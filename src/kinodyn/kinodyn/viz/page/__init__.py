"""The parts of the viewer's page. All of them need viser."""

from importlib.util import find_spec

from kinodyn.errors import InputError

if find_spec("viser") is None:
    raise InputError("the viewer needs viser: pip install 'kinodyn[viewer]'")
