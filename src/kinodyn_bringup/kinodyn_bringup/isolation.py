"""Keeps ROS traffic on this machine and apart from any other, so that it never reaches a real robot."""

import contextlib
import os
import socket
from collections.abc import Iterator, Mapping

LOCAL_ONLY = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
WAYS_OUT = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",  # deprecated, and overrides the range where it is set
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "CYCLONEDDS_URI",
)
"""Variables through which discovery can leave the machine in spite of LOCAL_ONLY."""

_DOMAINS = range(50, 100)  # their ports lie below those that Linux hands out


@contextlib.contextmanager
def private_domain() -> Iterator[int]:
    """Within the block, this process and its children use loopback and a ROS domain that nothing here is using."""
    for domain in _DOMAINS:
        if str(domain) != os.environ.get("ROS_DOMAIN_ID") and (claim := _claim(domain)):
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
