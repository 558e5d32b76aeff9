"""`Log`: what an arm measured while it moved."""

from collections.abc import Sequence
from dataclasses import dataclass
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
        """Read a CSV file, or the JointState messages of a ROS 2 bag: its folder, or a .mcap or .db3 file."""
        where = Path(path)
        if where.suffix.lower() in (".mcap", ".db3") or where.name == "metadata.yaml" or where.is_dir():
            from kinodyn.identification.bags import read_bag

            return cls(*read_bag(where, joint_names, topic))
        if topic is not None:
            raise InputError("only a bag has topics", field="topic", file=path)
        table = JointTable(path)
        kinds = ["position", "effort", *(["velocity"] if table.has("velocity", joint_names) else [])]
        return cls(*table.read(joint_names, kinds, blanks=True))

    def __repr__(self) -> str:
        return f"<Log of {len(self.times):,} samples>"
