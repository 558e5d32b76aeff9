"""`Log`: what an arm measured while it moved."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files import FilePath
from kinodyn.files.joint_table import MAX_ROWS, JointTable


@dataclass(frozen=True, eq=False, repr=False)
class Log:
    """N samples in SI units: `times` is (N,), and the rest (N, n) in the robot's joint order. Arrays are not copied.

    Stamps may be uneven and have gaps. A sample with a NaN for its time, a position or an effort is left out.
    """

    times: Array
    positions: Array
    efforts: Array
    velocities: Array | None = None
    _has_currents: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        for name, given in list(vars(self).items()):
            if given is None and name == "velocities":
                continue
            try:
                values = vars(self)[name] = np.asarray(given, dtype=float)
            except (TypeError, ValueError):
                raise InputError("expected numbers, in rows of equal length", field=name) from None
            if name == "times" and (values.ndim != 1 or len(values) > MAX_ROWS):
                raise InputError(f"expected a list of up to {MAX_ROWS:,}; got the shape {values.shape}", field=name)
            if name != "times" and values.shape != (len(self.times), *self.positions.shape[1:2]):
                cause = f"expected a row for each of {len(self.times)} times and a column for each joint"
                raise InputError(f"{cause}; got the shape {values.shape}", field=name)

    @classmethod
    def load(cls, path: FilePath, joint_names: Sequence[str], *, topic: str | None = None) -> "Log":
        """Read a CSV or RTDE file, or the JointState messages of a ROS 2 bag: its folder, or a .mcap or .db3 file."""
        where = Path(path)
        if where.suffix.lower() in (".mcap", ".db3") or where.name == "metadata.yaml" or where.is_dir():
            from kinodyn.identification.bags import read_bag

            return cls(*read_bag(where, joint_names, topic))
        if topic is not None:
            raise InputError("only a bag has topics", field="topic", file=path)
        table = JointTable(path)
        kinds = ["position", "effort", *(["velocity"] if table.has("velocity", joint_names) else [])]
        log = cls(*table.read(joint_names, kinds, as_logged=True))
        vars(log)["_has_currents"] = table.has_currents(joint_names)
        return log

    def _require_torques(self, effort_scale: object) -> None:
        """Currents would fit as well as torques do, and give a model that is many times too light."""
        if self._has_currents and effort_scale is None:
            raise InputError(
                "its efforts are motor currents, not torques; give each joint's N·m/A, its torque constant times its "
                "gear ratio, with --effort-scale (effort_scale= in Python)"
            )

    def __repr__(self) -> str:
        return f"<Log of {len(self.times):,} samples>"
