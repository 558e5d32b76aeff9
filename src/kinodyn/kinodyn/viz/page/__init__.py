"""The parts of the viewer's page. All of them need viser."""

from importlib.util import find_spec

from kinodyn.errors import missing_extra

if find_spec("viser") is None:
    raise missing_extra("viewer", "the viewer needs viser")
