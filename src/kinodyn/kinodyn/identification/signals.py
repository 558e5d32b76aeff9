"""From a log to smooth positions, velocities, accelerations and torques, none of which lags."""

from typing import NamedTuple

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.identification.grid import Grid
from kinodyn.identification.log import Log
from kinodyn.identification.plausibility import require_motion, require_si_positions, require_values
from kinodyn.identification.samples import Samples
from kinodyn.model import Robot
from kinodyn.model.actuators import smooth_root, smooth_sign

_CUTOFFS = (40.0, 20.0, 10.0, 5.0)  # [Hz] tried in turn
_HIGHEST_CUTOFF = 0.25  # of the log's rate
_CALM = 0.03  # the share of noise that an acceleration may hold; noise in it shrinks the inertia by its square
_SETTLING = 2.0  # periods of the cutoff that are dropped at each end of a segment
_KEPT = 4.0  # samples in a period of the cutoff
_LEAST_SAMPLES = 30


class _Band:
    """A fourth-order Butterworth filter run both ways, and the samples that are worth keeping after it."""

    def __init__(self, grid: Grid, cutoff: float) -> None:
        from scipy.signal import butter, sosfreqz

        self.cutoff, self._grid = cutoff, grid
        self._sections = butter(4, cutoff, fs=1 / grid.step, output="sos")
        self._edge = int(_SETTLING / cutoff / grid.step)
        self._segments = [part for part in grid.segments if part.stop - part.start > 2 * self._edge + 1]
        stride = max(1, int(1 / (_KEPT * cutoff * grid.step) + 0.01))
        inner = [np.arange(part.start + self._edge, part.stop - self._edge, stride) for part in self._segments]
        self.kept = np.concatenate([np.empty(0, int), *inner])
        self.seconds = len(self.kept) * stride * grid.step
        hertz, gain = sosfreqz(self._sections, np.linspace(0, min(4 * cutoff, 0.5 / grid.step), 200), fs=1 / grid.step)
        power = np.abs(gain) ** 4 * 2 * grid.step * hertz[1]
        self.noise_gains = [np.sqrt(power @ (2 * np.pi * hertz) ** (2 * order)) for order in range(3)]

    def smooth(self, values: Array) -> Array:
        from scipy.signal import sosfiltfilt

        smoothed = np.zeros_like(values)
        for part in self._segments:
            smoothed[part] = sosfiltfilt(self._sections, values[part], padlen=2 * self._edge)
        return smoothed

    def derivative(self, values: Array) -> Array:
        return np.convolve(values, np.array([-1, 8, 0, -8, 1]) / (12 * self._grid.step), "same")


class _Joint(NamedTuple):
    states: list[Array]
    """Position, velocity and acceleration, at the samples that are kept."""
    speed: Array
    """The velocity on the whole grid."""
    noise: float
    """As a share of the acceleration."""


def prepare(robot: Robot, log: Log, scale: Array, cutoff: float | None) -> Samples:
    """Without a `cutoff` [Hz], the highest is taken at which the accelerations are not spoilt by noise."""
    require_values(robot, log)
    usable = np.isfinite(log.times) & np.isfinite(log.positions).all(axis=1) & np.isfinite(log.efforts).all(axis=1)
    grid = Grid(log.times, usable)
    positions = []
    for joint in range(robot.dof):
        values = log.positions[grid.rows, joint]
        require_si_positions(robot, joint, values, grid.step)
        positions.append(grid.resampled(values if robot.prismatic[joint] else np.unwrap(values)))
    moving = require_motion(robot, positions, [_noise(grid, values) for values in positions])

    for band in _bands(grid, cutoff):
        joints = [_derive(grid, band, log, joint, positions[joint], moving[joint]) for joint in range(robot.dof)]
        if max(joint.noise for joint in joints) <= _CALM:
            break
    notes = []
    if noisy := [name for name, joint in zip(robot.joint_names, joints, strict=True) if joint.noise > 5 * _CALM]:
        finding = f"the acceleration of {', '.join(noisy)} is noisy, so inertia comes out low"
        notes.append(f"{finding}; move faster, or lower the cutoff")
    if left_out := len(log.times) - len(grid.rows):
        notes.append(f"{left_out:,} samples lack a value or are out of step, and are left out")
    if grid.gaps:
        notes.append(f"the log is filtered in {grid.gaps + 1:,} segments, since it has gaps")
    torques = [band.smooth(grid.resampled(column[grid.rows]))[band.kept] for column in log.efforts.T]
    q, v, a = (np.column_stack([joint.states[kind] for joint in joints]) for kind in range(3))
    signs, roots = [], []
    for gearing in robot.actuators.motors.gearing:
        speed = np.sum([gearing[joint] * joints[joint].speed for joint in np.flatnonzero(gearing)], axis=0)
        signs.append(band.smooth(smooth_sign(speed))[band.kept])
        roots.append(band.smooth(smooth_root(speed))[band.kept])
    friction = np.column_stack(signs), np.column_stack(roots)
    measured = np.column_stack(torques) * scale
    return Samples(grid.times[band.kept], q, v, a, friction[0], friction[1], measured, band.cutoff, tuple(notes))


def _bands(grid: Grid, cutoff: float | None) -> list[_Band]:
    highest = _HIGHEST_CUTOFF / grid.step
    if cutoff is not None and not 0.1 <= cutoff <= 1.6 * highest:
        raise InputError(f"must be from 0.1 to {1.6 * highest:.4g} Hz for this log, not {cutoff:g}", field="cutoff")
    tried = [cutoff] if cutoff else sorted({min(hertz, highest) for hertz in _CUTOFFS}, reverse=True)
    bands = [_Band(grid, hertz) for hertz in tried]
    if len(bands[0].kept) < _LEAST_SAMPLES:
        longest = max(part.stop - part.start for part in grid.segments) * grid.step
        raise InputError(f"it is too short: its longest segment without a gap is {longest:.3g} s; log some seconds")
    return [band for band in bands if band.seconds > bands[0].seconds / 2 and len(band.kept) >= _LEAST_SAMPLES]


def _derive(grid: Grid, band: _Band, log: Log, joint: int, positions: Array, moving: bool) -> _Joint:
    """Logged velocities often lag, so they are used only where the positions are too noisy and the two agree."""
    q = band.smooth(positions)
    if not moving:
        return _Joint([q[band.kept], *np.zeros((2, len(band.kept)))], np.zeros_like(q), 0.0)
    v, noise = band.derivative(q), _noise(grid, positions) * np.array(band.noise_gains)
    a, noise_in_a = band.derivative(v), noise[2]
    if noise_in_a > _CALM * _rms(a[band.kept]) and log.velocities is not None:
        logged = grid.resampled(np.nan_to_num(log.velocities[grid.rows, joint]).clip(-1e6, 1e6))
        smoothed, less = band.smooth(logged), _noise(grid, logged) * band.noise_gains[1]
        if less < noise_in_a and _rms((smoothed - v)[band.kept]) < 0.03 * _rms(v[band.kept]) + 1.5 * noise[1]:
            v, a, noise_in_a = smoothed, band.derivative(smoothed), less
    states = [values[band.kept] for values in (q, v, a)]
    return _Joint(states, v, noise_in_a / max(_rms(states[2]), 1e-12))


def _noise(grid: Grid, values: Array) -> float:
    """The deviation of white noise in a smooth signal, from its fourth differences."""
    return _rms(np.concatenate([np.diff(values[part], 4) for part in grid.segments])) / 70**0.5


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))
