"""What is fitted, the whole arm or its payload: the parameters, their priors, and the dynamics file that they make."""

from functools import partial
from typing import Any

import numpy as np

from kinodyn.arrays import Array
from kinodyn.dynamics import Regressor
from kinodyn.dynamics.regressor import BODY
from kinodyn.identification.physical import Prior, body_parameters, body_prior, pseudo_inertia, scalar_prior
from kinodyn.model import Robot
from kinodyn.model.actuators import MOTOR_FIGURES
from kinodyn.model.inertia import bodies
from kinodyn.model.loading.dynamics_file import FORMAT, VERSION, body_entry, rounded

_BODY_DOUBT = 0.3  # how far off a description's figures usually are
_DRIVE_DOUBTS = (0.2, 1.0, 1.0, 1.0)  # of a joint's peak torque, at unit acceleration and speed
_OFFSET_DOUBT = 0.005  # of a joint's peak torque. No plan uses an offset, so gravity gets what either could explain
_BODY_UNITS = ("kg", *["kg·m"] * 3, *["kg·m²"] * 6)


class Unknowns:
    """The regressor's parameters are `fixed + lift @ x`. The last n of x are the torque offsets."""

    priors: list[Prior]
    combinations: Array
    """From x to the quantities that are reported, which `names`, `formulas` and `units` describe."""

    def __init__(self, robot: Robot, peaks: Array, *, payload: bool, root_damping: bool | None = None) -> None:
        """`peaks` (n,) are the joints' largest torques, which tell the size of their drives.

        `root_damping` is fitted by default if the robot has any.
        """
        self._robot, self._payload, n = robot, payload, robot.dof
        regressor = partial(Regressor, rotor_inertia=True, friction=True, offset=True, root_damping=root_damping)
        self.regressor, gearing = regressor(robot.with_payload(None)), robot.actuators.motors.gearing
        own, size = self.regressor.values, len(self.regressor.names)
        peaks = np.maximum(peaks, 0.01 * peaks.max())
        offsets = [joint.translation for joint in robot.pinocchio.jointPlacements[2:]] + [
            robot.tip_in_last_joint[:3, 3]
        ]
        reach = max(0.1, np.linalg.norm(offsets, axis=1).sum())
        mass = max(own[: 10 * n : 10].sum(), 0.0) or peaks.max() / (9.81 * reach)
        if payload:
            tip = robot.tip_in_last_joint
            self.fixed, self.lift = own, np.zeros((size, 10 + n))
            moved = [body_parameters(tip @ pseudo_inertia(unit) @ tip.T) for unit in np.eye(10)]
            self.lift[10 * n - 10 : 10 * n, :10], self.lift[-n:, 10:] = np.transpose(moved), np.eye(n)
            self.priors = [body_prior(np.zeros(10), _ball(mass, 0.1 * reach, np.zeros(3)))]
            self.names = self.formulas = [*BODY, *self.regressor.names[-n:]]
            self.combinations = np.eye(10 + n)
        else:
            loaded = regressor(robot)
            self.fixed, self.lift = loaded.values - own, np.eye(size)
            self.priors = [_link_prior(body, mass / n, reach) for body in own[: 10 * n].reshape(n, 10)]
            motor_peaks = np.array([(peaks[row != 0] / np.abs(row[row != 0])).min() for row in gearing])
            for values, doubt in zip(own[10 * n : -n].reshape(-1, len(gearing)), _DRIVE_DOUBTS, strict=False):
                self.priors += map(scalar_prior, values, doubt * motor_peaks)
            base = self.regressor.base()
            self.names, self.formulas, self.combinations = base.names, base.formulas, base.combinations
        self.priors += [scalar_prior(0.0, _OFFSET_DOUBT * peak, signed=True) for peak in peaks]
        self.units = [_unit(robot, name) for name in self.names]

    def document(self, x: Array) -> dict[str, Any]:
        """The content of the dynamics file for `x`. It is whole, so that it needs no other file."""
        robot, n = self._robot, self._robot.dof
        values = self.regressor.values if self._payload else x
        gearing = robot.actuators.motors.gearing
        drives = [
            {key: rounded(value, 6) for key, value in zip(MOTOR_FIGURES, figures, strict=False)}
            for figures in values[10 * n : -n].reshape(-1, len(gearing)).T
        ]
        joints = {}
        for joint, (name, links) in enumerate(
            zip(robot.joint_names, bodies(robot.tree, robot.joint_names), strict=True)
        ):
            joints[name] = {
                "links": [link.name for link in links],
                **_entry(values[10 * joint : 10 * joint + 10]),
                **drives[joint],
                "torque_offset": rounded(x[joint - n], 4),
            }
        document: dict[str, Any] = {"format": FORMAT, "version": VERSION, "joints": joints}
        for row, figures in zip(gearing[n:].tolist(), drives[n:], strict=True):
            factors = {name: factor for name, factor in zip(robot.joint_names, row, strict=True) if factor}
            document.setdefault("coupled_motors", []).append({"joints": factors, **figures})
        if self._payload:
            document["payload"] = {"tip": robot.tip, **_entry(x[:10])}
        elif load := robot.payload:
            document["payload"] = {"tip": robot.tip, **body_entry(load.mass, load.com, load.inertia)}
        return document


def _ball(mass: float, radius: float, centre: Array) -> Array:
    """The pseudo-inertia of a mass that lies about `radius` from `centre` along each axis."""
    point = np.r_[centre, 1.0]
    return mass * (np.outer(point, point) + np.diag([radius**2] * 3 + [0.0]))


def _link_prior(body: Array, usual_mass: float, reach: float) -> Prior:
    """Doubt in proportion to the body itself, and some more, since descriptions leave out cables and small links."""
    values, vectors = np.linalg.eigh(pseudo_inertia(body))
    own = vectors * np.abs(values) @ vectors.T
    if body[0] <= 0:
        return body_prior(body, own + _ball(usual_mass, 0.2 * reach, np.zeros(3)))
    return body_prior(body, _BODY_DOUBT * (own + _ball(0.1 * usual_mass, 0.1 * reach, body[1:4] / body[0])))


def _entry(body: Array) -> dict[str, Any]:
    matrix = pseudo_inertia(body)
    com = body[1:4] / body[0] if body[0] > 0 else np.zeros(3)
    spread = matrix[:3, :3] - body[0] * np.outer(com, com)
    return body_entry(body[0], com, np.trace(spread) * np.eye(3) - spread)


def _unit(robot: Robot, name: str) -> str:
    kind = name.rstrip("0123456789")
    if kind in BODY:
        return _BODY_UNITS[BODY.index(kind)]
    sliding = robot.prismatic[robot.actuators.motors.gearing[int(name.removeprefix(kind)) - 1] != 0].all()
    units = {"rotor": ("kg·m²", "kg"), "damping": ("N·m·s", "N·s/m"), "root_damping": ("N·m·√s", "N·√(s/m)")}
    return units.get(kind, ("N·m", "N"))[int(sliding)]
