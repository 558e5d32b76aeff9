"""The regressor: τ = Y(q, v, a)·π, with π the parameters of the links and the drives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kinodyn.arrays import Array, frozen
from kinodyn.errors import InputError
from kinodyn.files import number, shown, suggestion
from kinodyn.model import Robot
from kinodyn.model.actuators import smooth_root, smooth_sign

BODY = ("m", "mx", "my", "mz", "Ixx", "Ixy", "Iyy", "Ixz", "Iyz", "Izz")
"""Mass, mass × centre of mass, and inertia about the origin, in the frame of the joint's child link."""

# Within a joint, the order in which parameters are kept. The usual ones to fold into an earlier link come last.
_PREFERENCE = (
    "Izz",
    "Ixx",
    "Ixy",
    "Ixz",
    "Iyz",
    "mx",
    "my",
    "Iyy",
    "mz",
    "m",
    "rotor",
    "damping",
    "friction",
    "root_damping",
    "offset",
)
# Of the largest column. It is wide enough that a right angle written as 1.5708 makes no parameters of its own.
_NEGLIGIBLE = 1e-5

Known = Iterable[str] | Mapping[str, float]


class Regressor:
    """Y for all P parameters of `robot`: ten for each joint's rigid body, then those of each option.

    A name ends in its joint's number, from 1: `m2`, `mx2`, `Izz2`, `rotor2`, `damping2`, `friction2`, `offset2`.
    `friction` brings both viscous and Coulomb friction. A payload is part of the last body. Coupled motors
    are numbered after the joints. `root_damping` is among the friction by default if the robot has any.
    """

    names: list[str]
    values: Array
    """(P,) the robot's own."""

    def __init__(
        self,
        robot: Robot,
        *,
        rotor_inertia: bool = False,
        friction: bool = False,
        offset: bool = False,
        root_damping: bool | None = None,
    ) -> None:
        robot.require_no_followers("the regressor")
        self.robot = robot
        motors = robot.actuators.motors
        if root_damping is None:
            root_damping = friction and motors.has_root_damping
        drives = {"rotor": motors.rotor_inertia} if rotor_inertia else {}
        drives |= {"damping": motors.damping, "friction": motors.friction} if friction else {}
        drives |= {"root_damping": motors.root_damping} if root_damping else {}
        drives |= {"offset": np.zeros(robot.dof)} if offset else {}
        self._drives = list(drives)
        joints = range(robot.dof)
        self._kinds = [(kind, j) for j in joints for kind in BODY]
        self._kinds += [(kind, j) for kind, values in drives.items() for j in range(len(values))]
        self.names = [f"{kind}{joint + 1}" for kind, joint in self._kinds]
        bodies = [robot.pinocchio.inertias[joint + 1].toDynamicParameters() for joint in joints]
        self.values = frozen(np.concatenate([*bodies, *drives.values()]))

    def __call__(self, q: ArrayLike, v: ArrayLike, a: ArrayLike) -> Array:
        """Y: (n, P) for one state, or (N, n, P) for N."""
        import pinocchio as pin

        model, data, n = self.robot.pinocchio, self.robot._data, self.robot.dof
        states = self.robot._states(q=q, v=v, a=a)
        q, v, a = map(np.atleast_2d, states)
        matrices = np.zeros((len(q), n, len(self.names)))
        for rigid, *state in zip(matrices[:, :, : 10 * n], q, v, a, strict=True):
            rigid[:] = pin.computeJointTorqueRegressor(model, data, *state)
        motors = self.robot.actuators.motors
        speeds = motors.from_joints(v)
        laws = {"rotor": motors.from_joints(a), "damping": speeds}
        laws |= {"friction": smooth_sign(speeds), "root_damping": smooth_root(speeds)}
        for kind in self._drives:
            columns = np.eye(n) if kind == "offset" else laws[kind][:, None] * motors.gearing.T
            first = self.names.index(f"{kind}1")
            matrices[:, :, first : first + columns.shape[-1]] = columns
        return matrices if states[0].ndim == 2 else matrices[0]

    def base(self, known: Known = ()) -> "BaseParameters":
        """The fewest combinations of parameters that give every torque.

        `known` parameters are left out: a list of names, which keep the robot's values, or a map from name to value.
        """
        fixed = self._known(known)
        rng, n = np.random.default_rng(0), self.robot.dof
        q = rng.uniform(-1, 1, (200, n)) * np.where(self.robot.prismatic, 0.5, np.pi)
        stacked = self(q, *rng.normal(0, 2, (2, *q.shape))).reshape(-1, len(self.names))
        unknown = [i for i, name in enumerate(self.names) if name not in fixed]
        unknown.sort(key=lambda i: (self._kinds[i][1], _PREFERENCE.index(self._kinds[i][0])))
        triangle = np.asarray(np.linalg.qr(stacked, mode="r"))  # the same lengths and angles, in fewer rows
        sizes = np.linalg.norm(triangle, axis=0)
        kept = _independent(triangle, unknown, least := _NEGLIGIBLE * sizes.max())
        combinations = np.zeros((len(kept), len(self.names)))
        if kept:
            combinations[:, unknown] = np.linalg.lstsq(triangle[:, kept], triangle[:, unknown], rcond=None)[0]
        combinations[np.abs(combinations) * sizes[kept, None] < least] = 0.0
        combinations[:, kept] = np.eye(len(kept))
        return BaseParameters(self, [self.names[i] for i in kept], frozen(combinations), fixed)

    def _known(self, known: Known) -> dict[str, float]:
        names = [known] if isinstance(known, str) else list(known)
        for name in names:
            if name not in self.names:
                raise InputError(f"unknown parameter {shown(name)}; {suggestion(name, self.names)}", field="known")
        if isinstance(known, Mapping):
            return {name: number(value, f"known.{name}") for name, value in known.items()}
        return {name: float(self.values[self.names.index(name)]) for name in names}


@dataclass(frozen=True, eq=False, repr=False)
class BaseParameters:
    """B parameters with τ = base(q, v, a) @ base.values + base.known_torque(q, v, a). Print it to see them."""

    regressor: Regressor
    names: list[str]
    """Each is named for the first parameter in its combination."""
    combinations: Array
    """(B, P): each as a sum of the regressor's parameters."""
    known: Mapping[str, float]

    def __len__(self) -> int:
        return len(self.names)

    def __call__(self, q: ArrayLike, v: ArrayLike, a: ArrayLike) -> Array:
        """The base regressor: (n, B) for one state, or (N, n, B) for N."""
        return self.regressor(q, v, a)[..., [self.regressor.names.index(name) for name in self.names]]

    @property
    def values(self) -> Array:
        """(B,) the robot's own."""
        return self.combinations @ self.regressor.values

    def known_torque(self, q: ArrayLike, v: ArrayLike, a: ArrayLike) -> Array:
        """The part of the torque that is due to the known parameters."""
        return self.regressor(q, v, a) @ [self.known.get(name, 0.0) for name in self.regressor.names]

    @property
    def formulas(self) -> list[str]:
        """Each combination as text, such as "mx2 + 0.425 m3"."""
        formulas = []
        for first, row in zip(self.names, self.combinations, strict=True):
            terms = [
                f" {'-' if factor < 0 else '+'} " + f"{abs(factor):.4g} {name}".removeprefix("1 ")
                for name, factor in zip(self.regressor.names, row, strict=True)
                if factor and name != first
            ]
            formulas.append(first + "".join(terms))
        return formulas

    def __repr__(self) -> str:
        lines = [f"{value:12.5g} = {formula}" for value, formula in zip(self.values, self.formulas, strict=True)]
        return "\n".join([f"{len(self)} base parameters of {self.regressor.robot.name}", *lines])


def _independent(matrix: Array, order: list[int], least: float) -> list[int]:
    """The columns, taken in `order`, that lie farther than `least` from the span of those kept before."""
    kept: list[int] = []
    basis = np.empty((len(matrix), 0))
    for index in order:
        rest = matrix[:, index]
        for _ in range(2):  # the second pass removes the round-off of the first
            rest = rest - basis @ (rest @ basis)
        if (length := np.linalg.norm(rest)) > least:
            kept.append(index)
            basis = np.column_stack([basis, rest / length])
    return kept
