"""Keeps ROS traffic on this machine and apart from any other, so that it never reaches a real robot."""

import contextlib
import os
import socket
from collections.abc import Iterator, Mapping

from kinodyn.errors import KinodynError

LOCAL_ONLY = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
    "SKIP_DEFAULT_XML_FILE": "1",  # or Fast DDS takes peers from a profile in the working folder
}
WAYS_OUT = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS2_EASY_MODE",
    "ROS_LOCALHOST_ONLY",  # deprecated, and overrides the range where it is set
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTDDS_ENVIRONMENT_FILE",
    "FASTDDS_BUILTIN_TRANSPORTS",
    "CYCLONEDDS_URI",
)
"""Variables through which discovery can leave the machine in spite of LOCAL_ONLY."""

_DOMAINS = range(50, 100)  # their ports lie below those that Linux hands out
# Those known to obey LOCAL_ONLY. Zenoh does not: its nodes go wherever their router does.
_OBEDIENT = ("rmw_fastrtps_cpp", "rmw_fastrtps_dynamic_cpp", "rmw_cyclonedds_cpp")
_BEFORE_THE_RANGE = ("foxy", "galactic", "humble")


def require_isolation(alternative: str = "") -> None:
    """Raise `KinodynError` unless LOCAL_ONLY holds under this ROS and its middleware. `alternative` ends the advice."""
    release = os.environ.get("ROS_DISTRO")
    if release in _BEFORE_THE_RANGE:
        raise KinodynError(f"ROS traffic cannot be kept on this machine under {release}. Use Jazzy{alternative}.")
    middleware = os.environ.get("RMW_IMPLEMENTATION") or _default_middleware()
    if middleware not in _OBEDIENT:
        raise KinodynError(
            f"ROS traffic cannot be kept on this machine under {middleware}, which is not known to obey "
            f"ROS_AUTOMATIC_DISCOVERY_RANGE. Set RMW_IMPLEMENTATION={_OBEDIENT[0]}{alternative}."
        )


def _default_middleware() -> str:
    """Where Fast DDS is not installed, ROS takes whichever is."""
    from rclpy.utilities import get_rmw_implementation_identifier

    return str(get_rmw_implementation_identifier())


@contextlib.contextmanager
def private_domain() -> Iterator[int]:
    """Within the block, this process and its children use loopback and a ROS domain that nothing here is using.

    Raises `KinodynError` under a middleware that would not keep to that.
    """
    require_isolation()
    for domain in _DOMAINS:
        claim = None if str(domain) == os.environ.get("ROS_DOMAIN_ID") else _claim(domain)
        if claim is not None:
            with claim, _environment(dict.fromkeys(WAYS_OUT) | LOCAL_ONLY | {"ROS_DOMAIN_ID": str(domain)}):
                yield domain
            return
    raise OSError(f"every ROS domain from {_DOMAINS[0]} to {_DOMAINS[-1]} is in use")


def _claim(domain: int) -> socket.socket | None:
    """A socket whose name tells other runs that `domain` is taken. It goes when its process does, however that ends."""
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0kinodyn-ros-domain-{domain}")
        for participant in range(16):
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
                probe.bind(("127.0.0.1", 7410 + 250 * domain + 2 * participant))  # its discovery port in DDS
    except OSError:
        claim.close()
        return None
    return claim


@contextlib.contextmanager
def _environment(changes: Mapping[str, str | None]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in changes}
    _apply(changes)
    try:
        yield
    finally:
        _apply(before)


def _apply(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
