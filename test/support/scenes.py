"""Robots and meshes for tests of collisions, and distances by brute force that share nothing with kinodyn's."""

import itertools
import re

import coal
import numpy as np
import pinocchio as pin

from kinodyn import load_robot
from support.chains import joint, link, random_chain, urdf
from support.motions import scipy_curve

_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def collision(form, xyz=(0, 0, 0), rpy=(0, 0, 0)):
    """A link's <collision>; `form` is such as 'sphere radius="0.1"'."""
    origin = " ".join(f'{key}="{" ".join(map(str, values))}"' for key, values in (("xyz", xyz), ("rpy", rpy)))
    return f"<collision><origin {origin}/><geometry><{form}/></geometry></collision>"


def gantry(form='sphere radius="0.01"', speed=2):
    """A body that slides along x, y and z, each within ±1 m: its posture is its position."""
    parts = [link("base", None), link("x"), link("y"), link("body", extra=collision(form))]
    for axis, parent, child in zip(np.eye(3), ("base", "x", "y"), ("x", "y", "body"), strict=True):
        parts.append(joint(f"{child}_rail", parent, child, "prismatic", axis=axis, lower=-1, upper=1, velocity=speed))
    return load_robot(urdf(*parts))


def shaped_chain(seed):
    """A random chain of four joints whose links have one or two small shapes, and an SRDF that skips neighbours."""
    rng = np.random.default_rng(seed)
    forms = ['sphere radius="0.02"', 'box size="0.1 0.02 0.04"', 'cylinder radius="0.01" length="0.15"']

    def shapes(match):
        places = rng.uniform(-1, 1, (rng.integers(1, 3), 2, 3)) * [[0.08], [3]]
        return match[0] + "".join(collision(rng.choice(forms), *place) for place in places)

    pairs = "".join(f'<disable_collisions link1="link{i}" link2="link{i + 1}"/>' for i in (1, 2, 3))
    text = re.sub(r'<link name="(link\d|base)">', shapes, random_chain(seed, 4))
    return load_robot(text, srdf=f'<robot name="chain">{pairs}</robot>')


def random_obstacles(rng, count):
    """Within 0.6 m of the origin along each axis."""
    obstacles = []
    for kind in rng.integers(3, size=count):
        a, b, c = rng.uniform(0.02, 0.3, 3)
        form = ({"sphere": a / 2}, {"box": [a, b, c]}, {"cylinder": {"radius": a / 2, "length": b}})[kind]
        obstacles.append(form | {"position": rng.uniform(-0.6, 0.6, 3), "orientation": rng.normal(size=4)})
    return obstacles


def boxes_mesh(*boxes, open_top=False):
    """The `mesh` of an obstacle, from boxes that are each (sizes, centre)."""
    faces = _FACES[:5] if open_top else _FACES
    triangles = np.array([triangle for a, b, c, d in faces for triangle in ((a, b, c), (a, c, d))])
    return {
        "vertices": np.concatenate([_CORNERS * sizes + centre for sizes, centre in boxes]).tolist(),
        "triangles": np.concatenate([triangles + 8 * index for index in range(len(boxes))]).tolist(),
    }


def write_obj(path, mesh):
    rows = [("v", vertex) for vertex in mesh["vertices"]] + [("f", np.add(face, 1)) for face in mesh["triangles"]]
    path.write_text("".join(f"{kind} {' '.join(map(str, values))}\n" for kind, values in rows))
    return path


class BruteForce:
    """Pinocchio's own reading of the URDF, and Coal on every pair of shapes in every posture that it is given."""

    def __init__(self, robot, obstacles=(), *, self_collision=False, package_dirs=()):
        full = pin.buildModelFromXML(robot.urdf)
        shapes = pin.buildGeomFromUrdfString(full, robot.urdf, pin.COLLISION, package_dirs=list(package_dirs))
        others = [index for index, name in enumerate(full.names) if index and name not in robot.joint_names]
        self.model, self.shapes = pin.buildReducedModel(full, shapes, others, pin.neutral(full))
        links = [self.model.frames[shape.parentFrame].name for shape in self.shapes.geometryObjects]
        for shape in robot.payload.shape if robot.payload else ():
            self._add(shape, robot.dof, robot.tip_in_last_joint @ shape.pose)
            links.append(shape.name)
        joints = [shape.parentJoint for shape in self.shapes.geometryObjects]
        pairs = [
            (a, b)
            for a, b in itertools.combinations(range(len(links) * self_collision), 2)
            if joints[a] != joints[b] and {links[a], links[b]} not in robot.semantics.disabled_pairs
        ]
        for obstacle in obstacles:
            index = self._add(obstacle, 0, obstacle.pose)
            pairs += [(moving, index) for moving, carrier in enumerate(joints) if carrier]
        for pair in pairs:
            self.shapes.addCollisionPair(pin.CollisionPair(*pair))
        self._data, self._results = self.model.createData(), self.shapes.createData()

    def _add(self, obstacle, carrier, pose):
        form = {"box": coal.Box, "sphere": coal.Sphere, "cylinder": coal.Cylinder}[obstacle.kind](*obstacle.size)
        return self.shapes.addGeometryObject(pin.GeometryObject(obstacle.name, carrier, pin.SE3(pose), form))

    def distance(self, posture):
        q = pin.integrate(self.model, pin.neutral(self.model), np.array(posture, dtype=float))
        nearest = pin.computeDistances(self.model, self._data, self.shapes, self._results, q)
        return self._results.distanceResults[nearest].min_distance

    def least(self, motion, samples=400):
        return min(map(self.distance, scipy_curve(motion)(np.linspace(0, motion.duration, samples))))
