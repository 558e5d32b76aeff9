"""URDF text for tests: seeded random chains, and the pieces to write a small robot inline.

`load_robot` takes the text as it is.
"""

import numpy as np

JOINT_TYPES = ("revolute", "continuous", "prismatic")


def _words(values):
    return " ".join(repr(float(value)) for value in values)


def link(name, mass=1.0, com=(0, 0, 0), inertia=(0.01, 0.01, 0.01), rpy=(0, 0, 0), extra=""):
    """A link; `mass=None` leaves out its <inertial>. `inertia` is the principal moments, turned by `rpy`."""
    if mass is None:
        return f'<link name="{name}">{extra}</link>'
    xx, yy, zz = inertia
    return (
        f'<link name="{name}"><inertial><origin xyz="{_words(com)}" rpy="{_words(rpy)}"/><mass value="{mass}"/>'
        f'<inertia ixx="{xx}" iyy="{yy}" izz="{zz}" ixy="0" ixz="0" iyz="0"/></inertial>{extra}</link>'
    )


def joint(name, parent, child, kind="revolute", xyz=(0, 0, 0), rpy=(0, 0, 0), axis=(0, 0, 1), extra="", **limit):
    """A joint; `limit` overrides the attributes of its <limit>."""
    text = f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
    text += f'<origin xyz="{_words(xyz)}" rpy="{_words(rpy)}"/>'
    if kind in JOINT_TYPES:
        span = {} if kind == "continuous" else {"lower": -3, "upper": 3}
        attributes = " ".join(
            f'{key}="{value}"' for key, value in (span | {"velocity": 2, "effort": 100} | limit).items()
        )
        text += f'<axis xyz="{_words(axis)}"/><limit {attributes}/>'
    return f"{text}{extra}</joint>"


def urdf(*parts, name="test"):
    return "\n".join([f'<robot name="{name}">', *parts, "</robot>"])


def random_chain(seed, dof=None, *, types=JOINT_TYPES, losses=True):
    """A chain from `base` to `tip` with joints `joint1`...; the same seed gives the same text.

    It has 1 to 7 joints unless `dof` says. Each of `types` comes up before any repeats. Axes are aligned, negative or
    oblique; rotated fixed joints with mass sit at the base, at the tip and in between; `losses` adds damping and
    friction. Every motor can hold the arm in any posture, with some to spare.
    """
    rng = np.random.default_rng(seed)
    dof = dof or int(rng.integers(1, 8))
    kinds = np.resize(rng.permutation(types), dof)
    parts, links = [link("base", None)], ["base"]

    def attach(name, child, kind, **keywords):
        sides = rng.uniform(0.08, 0.4, 3) ** 2
        mass = rng.uniform(0.3, 3)
        moments = mass / 12 * (sides.sum() - sides)  # a box, so that the body can exist
        parts.append(link(child, mass, rng.uniform(-0.1, 0.1, 3), moments, rng.uniform(-3, 3, 3)))
        parts.append(joint(name, links[-1], child, kind, rng.uniform(-0.2, 0.2, 3), rng.uniform(-3, 3, 3), **keywords))
        links.append(child)

    for i, kind in enumerate(kinds, start=1):
        if i == 1 or rng.random() < 0.3:
            attach(f"mount{i}_joint", f"mount{i}", "fixed")
        aligned, oblique = np.eye(3)[rng.integers(3)], rng.normal(size=3)
        axis = (aligned, -aligned, oblique / np.linalg.norm(oblique))[rng.integers(3)]
        span = rng.uniform(0.2, 0.4, 2) if kind == "prismatic" else rng.uniform(1.5, 3, 2)
        limit = {} if kind == "continuous" else {"lower": -span[0], "upper": span[1]}
        carried = dof - i + 2
        limit |= {"velocity": rng.uniform(1, 3), "effort": 60.0 * carried * (1 if kind == "prismatic" else carried / 2)}
        damping, friction = rng.uniform(0.05, 0.5, 2)
        dynamics = f'<dynamics damping="{damping}" friction="{friction}"/>' if losses else ""
        attach(f"joint{i}", f"link{i}", kind, axis=axis, extra=dynamics, **limit)
    attach("tip_joint", "tip", "fixed")
    return urdf(*parts, name=f"chain{seed}")


def random_positions(robot, rng, count=None):
    """Positions (n,) or (count, n) within the robot's limits; a continuous joint's are within ±π."""
    lower, upper = np.maximum(robot.limits.lower, -np.pi), np.minimum(robot.limits.upper, np.pi)
    return rng.uniform(lower, upper, None if count is None else (count, robot.dof))
