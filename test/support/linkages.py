"""Arms with mimic joints, and Pinocchio's own reading of them, in which every joint is free."""

import xml.etree.ElementTree as ET

import coal
import numpy as np
import pinocchio as pin

from support.chains import joint, link, urdf
from support.scenes import collision

Y = (0, 1, 0)


def mimic(leader, multiplier=1.0, offset=0.0):
    return f'<mimic joint="{leader}" multiplier="{multiplier}" offset="{offset}"/>'


def palletiser(**level):
    """Four motors. Two mimic joints keep the wrist level, and a third swings a weight behind the column.

    `level` are the limits of the joint that undoes the shoulder's turn.
    """
    none = {"lower": 0, "upper": 0, "velocity": 0, "effort": 0}
    rubs = '<dynamics damping="0.8" friction="0.5"/>'

    def bar(name, mass, size, centre):
        return link(name, mass, centre, extra=collision(f'box size="{size}"', centre))

    return urdf(
        link("base", None),
        bar("column", 8, "0.15 0.15 0.3", (0, 0, 0.15)),
        bar("lower_arm", 4, "0.06 0.06 0.4", (0, 0, 0.3)),
        link("elbow_frame", None),
        bar("upper_arm", 3, "0.4 0.06 0.06", (0.3, 0, 0)),
        link("wrist", 1),
        bar("flange", 0.5, "0.08 0.08 0.04", (0, 0, -0.05)),
        bar("weight", 6, "0.1 0.1 0.1", (-0.4, 0, 0)),
        link("tool0", None),
        joint("swing", "base", "column"),
        joint("shoulder", "column", "lower_arm", xyz=(0, 0, 0.4), axis=Y, lower=-0.7, upper=1.2, effort=120),
        joint(
            "level", "lower_arm", "elbow_frame", xyz=(0, 0, 0.6), axis=Y, extra=mimic("shoulder", -1), **none | level
        ),
        joint("elbow", "elbow_frame", "upper_arm", axis=Y, lower=-0.5, upper=1.2, effort=60),
        joint("hang", "upper_arm", "wrist", xyz=(0.6, 0, 0), axis=Y, extra=mimic("elbow", -1) + rubs, **none),
        joint("turn", "wrist", "flange", xyz=(0, 0, -0.08)),
        joint("to_tool", "flange", "tool0", "fixed", xyz=(0, 0, -0.08)),
        joint("balance", "column", "weight", xyz=(0, 0, 0.4), axis=Y, extra=mimic("shoulder", -0.75, 0.1), **none),
    )


def random_linkage(seed):
    """A tree whose tip is `link4`. Followers lie before and after their leaders, on the chain and beside it."""
    rng = np.random.default_rng(seed)
    driven = rng.choice(np.arange(1, 5), rng.integers(1, 4), replace=False)
    parts = [link("link0", None)]
    for index in range(1, 8):
        size, centre = rng.uniform(0.03, 0.15, 3), rng.uniform(-0.15, 0.15, 3)
        shape = collision(f'box size="{" ".join(map(str, size))}"', centre)
        parts.append(link(f"link{index}", rng.uniform(0.5, 3), centre, rng.uniform(0.02, 0.03, 3), extra=shape))
        kind = rng.choice(["revolute", "prismatic"], p=[0.7, 0.3])
        extra = f'<dynamics damping="{rng.uniform(0, 0.5)}" friction="{rng.uniform(0, 0.5)}"/>'
        span = 0.4 if kind == "prismatic" else 2.5
        if index not in driven:
            multiplier = rng.choice([-1, 2, rng.uniform(-3, 3)]) * (0.15 if kind == "prismatic" else 1)
            extra += mimic(f"joint{rng.choice(driven)}", multiplier, rng.uniform(-0.3, 0.3))
            span = 0
        parent = f"link{index - 1 if index <= 4 else rng.integers(index)}"
        axis = rng.normal(size=3)
        place = rng.uniform(-0.3, 0.3, 3), rng.uniform(-3, 3, 3), axis / np.linalg.norm(axis)
        limit = {"lower": -span, "upper": span, "velocity": 2 * span, "effort": 1e4}
        parts.append(joint(f"joint{index}", parent, f"link{index}", kind, *place, extra=extra, **limit))
    return urdf(*parts)


class Unconstrained:
    """The description `text` with q_full = C·q + c, where q is in the order of the names `driven`."""

    def __init__(self, text, driven):
        self.model = model = pin.buildModelFromXML(text)
        self.data = model.createData()
        self.shapes = pin.buildGeomFromUrdfString(model, text, pin.COLLISION)
        self.placed = self.shapes.createData()
        self.C, self.c = np.zeros((model.nv, len(driven))), np.zeros(model.nv)
        rules = {each.get("name"): each.find("mimic") for each in ET.fromstring(text).findall("joint")}
        for row, name in enumerate(list(model.names)[1:]):
            rule = {"joint": name, "multiplier": 1, "offset": 0} if rules[name] is None else rules[name].attrib
            self.C[row, driven.index(rule["joint"])] = float(rule["multiplier"])
            self.c[row] = float(rule["offset"])

    def carry(self, name, mass, com):
        frame = self.model.frames[self.model.getBodyId(name)]
        self.model.appendBodyToJoint(
            frame.parentJoint, pin.Inertia(mass, np.array(com), np.zeros((3, 3))), frame.placement
        )

    def pose(self, q, name):
        pin.framesForwardKinematics(self.model, self.data, self.C @ q + self.c)
        return self.data.oMf[self.model.getBodyId(name)].homogeneous

    def jacobian(self, q, name):
        frame = self.model.getBodyId(name)
        return (
            pin.computeFrameJacobian(self.model, self.data, self.C @ q + self.c, frame, pin.LOCAL_WORLD_ALIGNED)
            @ self.C
        )

    def torque(self, q, v, a):
        speeds = self.C @ v
        rigid = pin.rnea(self.model, self.data, self.C @ q + self.c, speeds, self.C @ a)
        return self.C.T @ (rigid + self.model.damping * speeds + self.model.friction * np.tanh(speeds / 0.05))

    def distance(self, q, ball):
        """From the nearest link to an obstacle that is a sphere, by Coal."""
        pin.updateGeometryPlacements(self.model, self.data, self.shapes, self.placed, self.C @ q + self.c)
        sphere = coal.Sphere(ball["sphere"]), coal.Transform3s(np.eye(3), np.array(ball["position"], dtype=float))
        return min(
            coal.distance(
                shape.geometry,
                coal.Transform3s(pose.rotation, pose.translation),
                *sphere,
                coal.DistanceRequest(),
                coal.DistanceResult(),
            )
            for shape, pose in zip(self.shapes.geometryObjects, self.placed.oMg, strict=True)
        )
