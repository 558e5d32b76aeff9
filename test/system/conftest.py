import pytest

pytest.importorskip("kinodyn_msgs", reason="needs ROS and the built messages: use ./run test")


@pytest.fixture
def client(cell):
    """Of a module's `cell`, with the arm at home."""
    from support.cell import at_home  # It needs ROS.

    with at_home(cell.client) as client:
        yield client
