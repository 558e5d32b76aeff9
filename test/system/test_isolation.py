"""What is said to stay on this machine does, or does not start. A socket on loopback stands for a robot elsewhere."""

import os
import select
import socket
import subprocess
import sys

import pytest

from kinodyn import KinodynError
from kinodyn_bringup.isolation import LOCAL_ONLY, private_domain, require_isolation
from support.cell import CHECKOUT

NODE = "import rclpy, time; rclpy.init(); node = rclpy.create_node('probe'); time.sleep(1)"
PROFILE = """<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="robot" is_default_profile="true"><rtps><builtin><initialPeersList>
    <locator><udpv4><address>127.0.0.1</address><port>{port}</port></udpv4></locator>
  </initialPeersList></builtin></rtps></participant>
</profiles>"""


@pytest.mark.parametrize("way", ["working folder", "FASTRTPS_DEFAULT_PROFILES_FILE", "ROS_DISCOVERY_SERVER"])
def test_a_peer_that_the_users_settings_name_hears_nothing(way, tmp_path, monkeypatch):
    def heard(settings):
        subprocess.run([sys.executable, "-c", NODE], cwd=tmp_path, env=os.environ | settings, check=True, timeout=120)
        return bool(select.select([peer], [], [], 0)[0])

    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as peer:
        peer.bind(("127.0.0.1", 0))
        port = peer.getsockname()[1]
        file = tmp_path / ("DEFAULT_FASTRTPS_PROFILES.xml" if way == "working folder" else "mine.xml")
        file.write_text(PROFILE.format(port=port))
        settings = {
            "working folder": {"SKIP_DEFAULT_XML_FILE": "0"},
            "FASTRTPS_DEFAULT_PROFILES_FILE": {way: str(file)},
            "ROS_DISCOVERY_SERVER": {way: f"127.0.0.1:{port}"},
        }[way]
        for name, value in (settings | {"RMW_IMPLEMENTATION": "rmw_fastrtps_cpp"}).items():
            monkeypatch.setenv(name, value)
        with private_domain():
            assert not heard({})
            assert heard(settings), "the setting is no way out, so this test shows nothing"


@pytest.mark.parametrize(
    ("name", "value"),
    [("RMW_IMPLEMENTATION", "rmw_zenoh_cpp"), ("RMW_IMPLEMENTATION", "rmw_connextdds"), ("ROS_DISTRO", "humble")],
)
def test_what_cannot_be_kept_local_is_refused(name, value, monkeypatch):
    monkeypatch.setenv(name, value)
    with pytest.raises(KinodynError, match=f"cannot be kept on this machine under {value}"), private_domain():
        pass


def test_so_is_such_a_middleware_where_it_is_the_default(monkeypatch):
    monkeypatch.delenv("RMW_IMPLEMENTATION", raising=False)
    monkeypatch.setattr("rclpy.utilities.get_rmw_implementation_identifier", lambda: "rmw_zenoh_cpp")
    with pytest.raises(KinodynError, match=r"rmw_zenoh_cpp.*RMW_IMPLEMENTATION=rmw_fastrtps_cpp, or else\.$"):
        require_isolation(", or else")


def test_cyclone_gets_the_range_and_loses_its_own_configuration(monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_cyclonedds_cpp")
    monkeypatch.setenv("CYCLONEDDS_URI", "peers.xml")
    with private_domain():
        assert "CYCLONEDDS_URI" not in os.environ
        assert LOCAL_ONLY.items() <= os.environ.items()


def test_the_demo_says_so_and_starts_nothing(tmp_path):
    command = [sys.executable, "-m", "kinodyn_bringup.demo", "--share", CHECKOUT]
    environment = os.environ | {"RMW_IMPLEMENTATION": "rmw_zenoh_cpp"}
    ended = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 1
    assert ended.stderr.startswith("The demo failed: ROS traffic cannot be kept on this machine")
    assert ended.stdout == ""
    assert list(tmp_path.iterdir()) == []
