"""Small arms with real motors or without masses, and their torque by Pinocchio alone."""

import numpy as np
import pinocchio as pin
import yaml

from kinodyn import load_robot

ROD = '<origin xyz="0.25 0 0"/><mass value="2"/><inertia ixx="0.01" iyy="0.05" izz="0.05" ixy="0" ixz="0" iyz="0"/>'


def arm(*, masses=True, first='effort="30" velocity="4"', second='effort="30" velocity="4"', prefix=""):
    """A URDF whose j1 turns about the vertical, and whose j2 lifts a rod: gravity takes up to 4.905 N·m of it."""
    body = f"<inertial>{ROD}</inertial>" if masses else ""
    return f"""<robot name="arm"><link name="base"/><link name="l1">{body}</link><link name="l2">{body}</link>
    <joint name="{prefix}j1" type="revolute"><parent link="base"/><child link="l1"/><axis xyz="0 0 1"/>
      <limit lower="-3" upper="3" {first}/></joint>
    <joint name="{prefix}j2" type="revolute"><parent link="l1"/><child link="l2"/><origin xyz="0.5 0 0"/>
      <axis xyz="0 1 0"/><limit lower="-3" upper="3" {second}/></joint></robot>"""


def with_limits(folder, source, **entries):
    """The robot of `source` under a limits file with these entries by joint."""
    (folder / "limits.yaml").write_text(yaml.safe_dump({"joint_limits": entries}))
    return load_robot(source, limits=folder / "limits.yaml")


def sampled(robot, motion, count=4000):
    """Velocities and rigid-body torques (count, n), in the middles of even steps."""
    model, data = robot.pinocchio, robot.pinocchio.createData()
    q, v, a = motion.sample((np.arange(count) + 0.5) / count * motion.duration)
    return v, np.array([pin.rnea(model, data, *state).copy() for state in zip(q, v, a, strict=True)])
