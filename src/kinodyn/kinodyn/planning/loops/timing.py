"""A smooth path through postures, and a quick profile of the speed along it. Arrays are (K, n) by sample."""

import math

import numpy as np

from kinodyn.arrays import Array, Indices

FASTEST = 1e4
"""[rad/s, rad/s²] where nothing limits."""

_SAMPLES_A_LEG = 24
_LEAST_RESERVE = 0.1  # of a motor's torque, where gravity leaves less: a real motion swings through or goes round


def smooth_path(nodes: Array, pieces: Indices) -> tuple[Array, Indices]:
    """Postures on a curve through `nodes`, which never swings past one of them; and the last of each leg.

    A leg has its number of `pieces` from node to node. Samples are densest at its ends.
    """
    count, dof = nodes.shape
    spans = np.empty(count - 1)
    tangents = np.empty((count, dof))
    for piece in range(count - 1):
        spans[piece] = max(((nodes[piece + 1] - nodes[piece]) ** 2).sum(), 1e-24) ** 0.25
        for joint in range(dof):
            slope = (nodes[piece + 1, joint] - nodes[piece, joint]) / spans[piece]
            before = tangents[piece, joint] if piece else slope
            tangents[piece, joint] = 2 * before * slope / (before + slope) if before * slope > 0 else 0.0
            tangents[piece + 1, joint] = slope
    ends = np.maximum(2 * pieces, _SAMPLES_A_LEG).cumsum()
    postures = np.empty((ends[-1] + 1, dof))
    first_piece, first_sample = 0, 0
    for leg in range(len(pieces)):
        for sample in range(first_sample, ends[leg] + 1):
            place = pieces[leg] * (1 - math.cos(math.pi * (sample - first_sample) / (ends[leg] - first_sample))) / 2
            piece = first_piece + min(int(place), pieces[leg] - 1)
            s = first_piece + place - piece
            for joint in range(dof):
                chord = nodes[piece + 1, joint] - nodes[piece, joint]
                leaning = (1 - s) * tangents[piece, joint] - s * tangents[piece + 1, joint]
                bulge = spans[piece] * leaning + (2 * s - 1) * chord
                postures[sample, joint] = nodes[piece, joint] + s * (chord + (1 - s) * bulge)
        first_piece, first_sample = first_piece + pieces[leg], ends[leg]
    return postures, ends


def probes(postures: Array, bending: float) -> tuple[Array, Array]:
    """The lengths (K − 1,) from each posture to the next, and states (q, v, a) at all but the last: (3, 3, K − 1, n).

    They stand still, speed up along the path at 1, and follow it at a speed of 1 with `bending` of its curvature.
    """
    count, dof = len(postures) - 1, postures.shape[1]
    lengths = np.empty(count)
    states = np.zeros((3, 3, count, dof))
    for sample in range(count):
        square = 0.0
        for joint in range(dof):
            square += (postures[sample + 1, joint] - postures[sample, joint]) ** 2
        lengths[sample] = max(square**0.5, 1e-12)
        for joint in range(dof):
            for probe in range(3):
                states[0, probe, sample, joint] = postures[sample, joint]
            along = (postures[sample + 1, joint] - postures[sample, joint]) / lengths[sample]
            states[2, 1, sample, joint] = states[1, 2, sample, joint] = along
            if sample:
                turn = 2 * (along - states[1, 2, sample - 1, joint]) / (lengths[sample] + lengths[sample - 1])
                states[2, 2, sample, joint] = bending * turn
    return lengths, states


def slowness(states: Array, torques: Array, speeds: Array, limits: Array) -> Array:
    """(3, K − 1): 1 over the most rate of speeding up, of braking, and the most speed squared along the path.

    `torques` (3, K − 1, n) are those of the `states` from `probes`, without friction, and `speeds` the joints' limits
    there. The rows of `limits` are acceleration, effort, Coulomb friction, damping, and the least speed to assume.
    """
    found = np.full((3, states.shape[2]), 1 / FASTEST)
    for sample in range(states.shape[2]):
        for joint in range(states.shape[3]):
            rate, effort, friction, damping = limits[0, joint], limits[1, joint], limits[2, joint], limits[3, joint]
            along, bend, weight = states[1, 2, sample, joint], states[2, 2, sample, joint], torques[0, sample, joint]
            inertial, whirling = torques[1, sample, joint] - weight, torques[2, sample, joint] - weight
            for row, use, kinematic in ((0, inertial, along), (1, -inertial, along), (2, whirling, bend)):
                reserve = max(effort - math.copysign(1.0, use) * weight - friction, _LEAST_RESERVE * effort)
                found[row, sample] = max(found[row, sample], abs(use) / reserve, abs(kinematic) / rate)
            speed = speeds[sample, joint]
            if damping > 0:
                spare = max(
                    effort - friction - math.copysign(1.0, along) * weight, _LEAST_RESERVE * (effort - friction)
                )
                speed = min(speed, max(spare / damping, limits[4, joint]))
            found[2, sample] = max(found[2, sample], (along / speed) ** 2)
    return found


def speed_profile(lengths: Array, slowness: Array) -> tuple[Array, Array]:
    """The speeds and the times, each (K,), from rest to rest.

    The square of the speed grows by at most twice the acceleration times the distance, forwards and backwards.
    """
    count = len(lengths)
    squares = np.zeros(count + 1)
    for sample in range(1, count):
        squares[sample] = min(
            1 / slowness[2, sample], squares[sample - 1] + 2 * lengths[sample - 1] / slowness[0, sample - 1]
        )
    for sample in range(count - 1, 0, -1):
        squares[sample] = min(squares[sample], squares[sample + 1] + 2 * lengths[sample] / slowness[1, sample])
    speeds = np.sqrt(np.maximum(squares, 1e-16))
    times = np.zeros(count + 1)
    for sample in range(count):
        times[sample + 1] = times[sample] + 2 * lengths[sample] / (speeds[sample] + speeds[sample + 1])
    return speeds, times


def postures_at(postures: Array, speeds: Array, times: Array, at: Array) -> Array:
    """(M, n) on a path with this `speed_profile`, at M rising times [s]."""
    found = np.empty((len(at), postures.shape[1]))
    piece = 0
    for index in range(len(at)):
        time = min(max(at[index], 0.0), times[-1])
        while piece < len(times) - 2 and times[piece + 1] <= time:
            piece += 1
        part = (time - times[piece]) / max(times[piece + 1] - times[piece], 1e-300)
        before, after = speeds[piece], speeds[piece + 1]
        share = part * (2 * before + (after - before) * part) / (before + after)
        for joint in range(postures.shape[1]):
            found[index, joint] = postures[piece, joint] + share * (postures[piece + 1, joint] - postures[piece, joint])
    return found
