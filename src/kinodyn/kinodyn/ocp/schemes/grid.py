"""A scheme's rule laid over a whole mesh. Times, widths and weights are fractions of the duration."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kinodyn.arrays import Array, Indices
from kinodyn.ocp.mesh import Mesh
from kinodyn.ocp.numerics.polynomials import Pieces
from kinodyn.ocp.numerics.sparse import Entries
from kinodyn.ocp.schemes.rule import Rule


@dataclass(frozen=True)
class Group:
    """The intervals of one degree. The last four fields have a row for each, with numbers in the whole grid."""

    rule: Rule
    intervals: Indices
    widths: Array
    states: Indices
    controls: Indices
    points: Indices
    defects: Indices


class Grid:
    """Numbers the nodes, the points and the defects, which are `state_matrix`·X + `slope_matrix`·(duration·F)."""

    def __init__(self, rule_of: Callable[[int], Rule], mesh: Mesh) -> None:
        self.mesh = mesh
        self.groups = _groups(rule_of, mesh)
        states, controls, points, defects = (
            1 + max(getattr(group, kind).max() for group in self.groups)
            for kind in ("states", "controls", "points", "defects")
        )
        self.state_times, self.control_times = np.empty(states), np.empty(controls)
        self.defect_times = np.empty(defects)
        self.point_states, self.point_controls = np.empty((2, points), dtype=np.intp)
        self.weights, self.steps = np.zeros((2, points))
        # The state node that goes with each control node in a constraint, and the reverse for the multipliers.
        self.control_states, self.state_controls = np.empty(controls, dtype=np.intp), np.full(states, -1)
        for group in self.groups:
            self._fill(group)
        self.point_times = self.state_times[self.point_states]
        self.control_weights = np.bincount(self.point_controls, self.weights, controls)
        self.bounded = np.flatnonzero(self.state_controls >= 0)
        self.state_matrix = Entries.joined([_blocks(each, each.states, 0, each.widths**0) for each in self.groups])
        self.slope_matrix = Entries.joined([_blocks(each, each.points, 1, each.widths) for each in self.groups])

    def pieces(self, series_of: Callable[[Group], Array]) -> Pieces:
        """The polynomials whose Legendre series (intervals, terms, size) are given group by group."""
        parts = [series_of(group) for group in self.groups]
        series = np.zeros((len(self.mesh), max(part.shape[1] for part in parts), parts[0].shape[2]))
        for group, part in zip(self.groups, parts, strict=True):
            series[group.intervals, : part.shape[1]] = part
        return Pieces(series)

    def through_controls(self, values: Array) -> Pieces:
        """The polynomials through `values` (control nodes, size)."""
        return self.pieces(lambda group: group.rule._control.series @ values[group.controls])

    def _fill(self, group: Group) -> None:
        rule, widths = group.rule, group.widths[:, None]
        starts, ends = self.mesh.breaks[group.intervals, None], self.mesh.breaks[group.intervals + 1, None]
        for times, nodes, s in (
            (self.state_times, group.states, np.asarray(rule.state_times)),
            (self.control_times, group.controls, np.asarray(rule.control_times)),
        ):
            times[nodes] = starts * (1 - s) + ends * s
        self.defect_times[group.defects] = (starts + ends) / 2
        states, controls = np.transpose(rule.points)
        self.point_states[group.points] = group.states[:, states]
        self.point_controls[group.points] = group.controls[:, controls]
        np.add.at(self.weights, group.points, widths * np.asarray(rule.weights))
        self.steps[group.points] = widths * np.abs(rule._defects[1]).sum(axis=0)
        self.control_states[group.controls] = group.states[:, rule._bounded[rule._gaps.argmin(axis=1)]]
        nearest = group.controls[:, rule._gaps.argmin(axis=0)]
        np.maximum.at(self.state_controls, group.states[:, rule._bounded], nearest)


def _blocks(group: Group, columns: Indices, part: int, factors: Array) -> Entries:
    """The rule's matrix for x (part 0) or for hf (part 1) in each of the group's intervals, times its factor."""
    block = group.rule._defects[part]
    down, across = np.nonzero(block)
    return Entries(
        group.defects[:, down].ravel(), columns[:, across].ravel(), np.outer(factors, block[down, across]).ravel()
    )


def _groups(rule_of: Callable[[int], Rule], mesh: Mesh) -> list[Group]:
    degrees, kinds = np.unique(mesh.degrees, return_inverse=True)
    rules = [rule_of(int(degree)) for degree in degrees]
    counts = np.array(
        [[len(rule.state_times), len(rule.control_times), len(rule.points), len(rule._defects[0])] for rule in rules]
    )
    first = rules[0]
    ends = [(0, 0), (counts[0, 0] - 1, counts[0, 1] - 1)]
    shares_point = first.continuous_control and [tuple(first.points[0]), tuple(first.points[-1])] == ends
    advances = counts[kinds] - [1, first.continuous_control, shares_point, 0]
    offsets = np.cumsum(advances, axis=0) - advances
    groups = []
    for kind, rule in enumerate(rules):
        intervals = np.flatnonzero(kinds == kind)
        numbers = (offsets[intervals, part, None] + np.arange(count) for part, count in enumerate(counts[kind]))
        groups.append(Group(rule, intervals, np.diff(mesh.breaks)[intervals], *numbers))
    return groups
