import pytest

pytest.importorskip("kinodyn_msgs", reason="needs ROS and the built messages: use ./run test")
