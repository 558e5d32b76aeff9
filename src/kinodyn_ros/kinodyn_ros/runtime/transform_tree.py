"""A buffer of transforms."""

import struct
from bisect import bisect_left, insort
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from kinodyn import spatial
from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files import numbers, suggestion

_KEPT_NANOSECONDS = 10 * 10**9
_stamp = attrgetter("stamp")


class _Sample(NamedTuple):
    stamp: int
    transform: tuple[float, ...]  # x y z, and the quaternion


class _Edge(NamedTuple):
    parent: str
    static: bool
    samples: list[_Sample]


class TransformTree:
    """The last ten seconds of each frame's pose in its parent. Times are in nanoseconds."""

    def __init__(self) -> None:
        self._edges: dict[str, _Edge] = {}

    def add(self, message: bytes, *, static: bool) -> None:
        """Take in a serialised `TFMessage`."""
        for parent, child, sample in _transforms(message):
            self._add(parent, child, sample, static)

    def _add(self, parent: str, child: str, sample: _Sample, static: bool) -> None:
        edge = self._edges.get(child)
        # A stamp from before all that is kept means that a simulation or a bag has started again.
        if (
            static
            or not edge
            or edge[:2] != (parent, static)
            or sample.stamp < edge.samples[-1].stamp - _KEPT_NANOSECONDS
        ):
            self._edges[child] = _Edge(parent, static, [sample])
            return
        if sample.stamp == edge.samples[-1].stamp:
            edge.samples.pop()
        insort(edge.samples, sample, key=_stamp)
        del edge.samples[: bisect_left(edge.samples, sample.stamp - _KEPT_NANOSECONDS, key=_stamp)]

    def pose(self, frame: str, base: str, time: int) -> Array:
        """`frame` in `base` (4×4) at `time`; 0 is the latest time known all the way. Raises `LookupError`."""
        up, down = self._ancestry(frame), self._ancestry(base)
        if up[-1] != down[-1]:
            known = {*self._edges, *(edge.parent for edge in self._edges.values())}
            if frame not in known:
                raise LookupError(f"no such frame has been published; {suggestion(frame, sorted(known))}")
            raise LookupError("they are not in the same tree.")
        up, down = [name for name in up if name not in down], [name for name in down if name not in up]
        moving = [self._edges[name] for name in up + down if not self._edges[name].static]
        time = time or min((edge.samples[-1].stamp for edge in moving), default=0)
        return np.linalg.inv(self._compose(down, time)) @ self._compose(up, time)

    def _ancestry(self, frame: str) -> list[str]:
        names = [frame]
        while edge := self._edges.get(names[-1]):
            if edge.parent in names:
                raise LookupError(f"tf has a loop through {edge.parent!r}.")
            names.append(edge.parent)
        return names

    def _compose(self, names: list[str], time: int) -> Array:
        pose = np.eye(4)
        for name in names:
            try:
                pose = self._in_parent(name, time) @ pose
            except InputError as error:
                raise LookupError(f"the transform of {name!r} is not valid: {error.cause}.") from None
        return pose

    def _in_parent(self, name: str, time: int) -> Array:
        _, static, samples = self._edges[name]
        if static:
            return _matrix(samples[0])
        if not samples[0].stamp <= time <= samples[-1].stamp:
            known = f"{samples[0].stamp * 1e-9:.3f} to {samples[-1].stamp * 1e-9:.3f} s"
            raise LookupError(f"{name!r} is known from {known}, not at {time * 1e-9:.3f} s.")
        index = bisect_left(samples, time, key=_stamp)
        before, after = samples[index - 1], samples[index]
        if after.stamp == time:
            return _matrix(after)
        share = (time - before.stamp) / (after.stamp - before.stamp)
        return spatial.interpolate_poses(_matrix(before), _matrix(after), share)


def _matrix(sample: _Sample) -> Array:
    return spatial.make_pose(numbers(sample.transform[:3], "tf"), spatial.as_quaternion(sample.transform[3:], "tf"))


def _transforms(message: bytes) -> Iterator[tuple[str, str, _Sample]]:
    """Each parent, child and sample in a `TFMessage`'s CDR. rclpy takes ten times as long to make objects of them."""
    order = "<" if message[1] & 1 else ">"
    body = message[4:]  # each value is aligned to its own size from here
    at = 4
    for _ in range(struct.unpack_from(f"{order}I", body)[0]):
        seconds, nanoseconds = struct.unpack_from(f"{order}iI", body, at)
        at += 8
        names = []
        for alignment in (4, 8):
            (length,) = struct.unpack_from(f"{order}I", body, at)
            names.append(body[at + 4 : at + 3 + length].decode(errors="replace").removeprefix("/"))
            at += 4 + length
            at += -at % alignment
        yield names[0], names[1], _Sample(seconds * 10**9 + nanoseconds, struct.unpack_from(f"{order}7d", body, at))
        at += 56
