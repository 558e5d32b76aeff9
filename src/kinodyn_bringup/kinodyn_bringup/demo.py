"""The demo: four nodes take a UR5e with a payload to a pose, as fast as its motors allow."""

import argparse
import contextlib
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

from kinodyn.errors import KinodynError
from kinodyn_bringup.isolation import private_domain
from kinodyn_bringup.nodes import NODES, parameter_files
from kinodyn_bringup.processes import Nodes

ROBOT = "ur5e"
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run demo", description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("output"), help="where to save (default: %(default)s)")
    parser.add_argument("--share", type=Path, required=True, help=argparse.SUPPRESS)  # the folder that holds config/
    arguments = parser.parse_args()
    try:
        with private_domain() as domain, Nodes(arguments.output / "log") as nodes, _interruptible():
            print(f"Starting {', '.join(NODES)}\n  on loopback, in ROS domain {domain}.", flush=True)
            nodes.start(NODES, parameter_files(arguments.share, ROBOT))
            from kinodyn_bringup.tour import tour  # ROS and the library load while the nodes start

            tour(ROBOT, nodes, arguments.output)
    except KeyboardInterrupt:
        print("\nInterrupted. Every node has stopped.", file=sys.stderr)
        return 130
    except (KinodynError, OSError) as error:
        print(f"The demo failed: {error}", file=sys.stderr)
        return 1
    print("Every node has stopped.")
    return 0


@contextlib.contextmanager
def _interruptible() -> Iterator[None]:
    """A signal ends the block with `KeyboardInterrupt`. None can cut short the cleaning up after it."""
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)


if __name__ == "__main__":
    sys.exit(main())
