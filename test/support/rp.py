"""The textbook closed forms of the bundled `rp` arm. They take numbers or SymPy symbols."""

import numpy as np

A1, G0 = 0.3, 9.81


def coefficients(m1=2.0, d1=0.1, i1=0.05, m2=1.0, d2=0.4, i2=0.06):
    return [i1 + m1 * d1**2 + i2 + m2 * d2**2 + (m1 + m2) * A1**2, m2 * d2, m2, m1 + m2, m2 * d2 - m1 * d1]


def terms(q, v, a, rho=None, maths=np):
    r1, r2, r3, r4, r5 = rho or coefficients()
    s, c, k = maths.sin(q[0]), maths.cos(q[0]), r2 - r3 * q[1]
    third = q[1] ** 2 * a[0] + A1 * a[1] + 2 * q[1] * v[0] * v[1] - G0 * q[1] * s
    return {
        "M": [[r1 - 2 * r2 * q[1] + r3 * q[1] ** 2, r3 * A1], [r3 * A1, r3]],
        "g": [G0 * (r4 * A1 * c + r5 * s - r3 * q[1] * s), G0 * r3 * c],
        "c": [-2 * k * v[0] * v[1], k * v[0] ** 2],
        "C": [[-k * v[1], -k * v[0]], [k * v[0], 0]],
        "N": [[0, -2 * k * v[0]], [k * v[0], 0]],
        "Y": [
            [a[0], -2 * (q[1] * a[0] + v[0] * v[1]), third, A1 * G0 * c, G0 * s],
            [0, v[0] ** 2, A1 * a[0] + a[1] - q[1] * v[0] ** 2 + G0 * c, 0, 0],
        ],
    }
