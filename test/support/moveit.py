"""A MoveIt configuration package for the FR3 with its hand, and a client that sends what MoveIt's clients send."""

import contextlib
import shutil

import numpy as np
import yaml
from geometry_msgs.msg import Point, Pose
from moveit_msgs import msg, srv
from moveit_msgs.action import ExecuteTrajectory, MoveGroup
from rclpy.action import ActionClient
from sensor_msgs.msg import JointState
from shape_msgs.msg import SolidPrimitive
from std_msgs.msg import Header

import kinodyn
from kinodyn_ros.conversions.geometry import pose_message
from support.cell import CHECKOUT, PATIENT, SIMULATOR, running

FR3 = kinodyn.load_robot("fr3")
READY = np.array([0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785])
FINGER = "fr3_finger_joint1"
CODES = {getattr(msg.MoveItErrorCodes, name): name for name in dir(type(msg.MoveItErrorCodes)) if name.isupper()}
GROUPS = f"""
  <group name="hand"><link name="fr3_hand"/><link name="fr3_leftfinger"/><link name="fr3_rightfinger"/></group>
  <group name="arm_hand"><group name="arm"/><group name="hand"/></group>
  <group name="wrist"><chain base_link="fr3_link4" tip_link="fr3_hand_tcp"/></group>
  <virtual_joint name="mount" type="fixed" parent_frame="cell" child_link="{FR3.root}"/>
</robot>"""


def write_configuration(folder, mount="fixed", **grippers):
    """As the Setup Assistant lays it out. `mount` is the virtual joint's type, and `grippers` are more controllers."""
    config = folder / "fr3_moveit_config" / "config"
    config.mkdir(parents=True)
    shutil.copy(CHECKOUT / "urdf" / "fr3.urdf", config / "fr3.urdf.xacro")
    shutil.copy(CHECKOUT / "config" / "fr3" / "joint_limits.yaml", config)
    groups = GROUPS.replace("fixed", mount)
    (config / "fr3.srdf").write_text((CHECKOUT / "urdf" / "fr3.srdf").read_text().replace("</robot>", groups))
    controllers = {
        "controller_names": [SIMULATOR, "hand", *grippers],
        SIMULATOR: {"type": "FollowJointTrajectory", "action_ns": "follow_joint_trajectory", "joints": FR3.joint_names},
        "hand": {"type": "GripperCommand", "action_ns": "gripper_cmd", "joints": [FINGER]},
        **grippers,
    }
    files = {
        "moveit_controllers.yaml": {"moveit_simple_controller_manager": controllers},
        "ros2_controllers.yaml": {"controller_manager": {"ros__parameters": {"update_rate": 100}}},
        "initial_positions.yaml": {"initial_positions": dict(zip(FR3.joint_names, READY.tolist(), strict=True))},
    }
    for name, content in files.items():
        (config / name).write_text(yaml.safe_dump(content))
    return config.parent


@contextlib.contextmanager
def move_group(folder, names=(SIMULATOR, "gripper_simulator"), configuration=None, **parameters):
    parameters = PATIENT | {"moveit_config": str(configuration or write_configuration(folder))} | parameters
    with running(["move_group", *names], folder, parameters, robot="") as cell:
        yield MoveIt(cell)


class MoveIt:
    def __init__(self, cell):
        self.nodes = cell.nodes
        self.client = cell.client
        self._services = {}
        self._actions = {
            kind.Goal: ActionClient(cell.client.node, kind, name)
            for kind, name in [(MoveGroup, "move_action"), (ExecuteTrajectory, "execute_trajectory")]
        }

    def call(self, service, name, /, **fields):
        if name not in self._services:
            self._services[name] = self.client.node.create_client(service, name)
        self.client.wait_until(self._services[name].service_is_ready, name)
        return self.client.wait_for(self._services[name].call_async(service.Request(**fields)), name)

    def send(self, goal, states=None):
        """Its handle. `states` gains each feedback's."""
        action = self._actions[type(goal)]
        self.client.wait_until(action.server_is_ready, "the action")
        listener = None if states is None else lambda message: states.append(message.feedback.state)
        return self.client.wait_for(action.send_goal_async(goal, listener), "the goal's acceptance")

    def result(self, handle):
        response = self.client.wait_for(handle.get_result_async(), "the result")
        self.status = response.status
        return response.result

    def move(self, request, **options):
        return self.result(self.send(move_goal(request, **options)))

    def plan(self, request):
        return self.call(srv.GetMotionPlan, "plan_kinematic_path", motion_plan_request=request).motion_plan_response

    def execute(self, trajectory, **fields):
        return self.result(self.send(ExecuteTrajectory.Goal(trajectory=trajectory, **fields)))

    def apply(self, *objects, attached=(), **fields):
        return self.call(
            srv.ApplyPlanningScene, "apply_planning_scene", scene=diff(*objects, attached=attached, **fields)
        ).success

    def scene(self):
        return self.call(srv.GetPlanningScene, "get_planning_scene").scene

    def joints(self):
        joints = self.scene().robot_state.joint_state
        return dict(zip(joints.name, joints.position, strict=True))

    def posture(self):
        return np.array(list(map(self.joints().get, FR3.joint_names)))


def said(answer):
    """The name of its error code, and its sentence."""
    return f"{CODES[answer.error_code.val]}: {answer.error_code.message}"


def succeeded(answer):
    assert answer.error_code.val == msg.MoveItErrorCodes.SUCCESS, said(answer)
    return answer


def move_goal(request, **options):
    return MoveGroup.Goal(request=request, planning_options=msg.PlanningOptions(**options))


def request(*goals, group="arm", **fields):
    return msg.MotionPlanRequest(
        **{"group_name": group, "goal_constraints": goals, "allowed_planning_time": 120.0} | fields
    )


def at_joints(positions, names=FR3.joint_names, tolerance=1e-4):
    bounds = {"tolerance_above": tolerance, "tolerance_below": tolerance}
    pairs = zip(names, positions, strict=True)
    return msg.Constraints(
        joint_constraints=[msg.JointConstraint(joint_name=name, position=float(x), **bounds) for name, x in pairs]
    )


def at_pose(pose, link=FR3.tip, frame="", radius=1e-4, angles=(1e-3,) * 3, parameterization=0):
    """A `radius` or `angles` of None leaves that constraint out."""
    message = pose_message(pose)
    constraints = msg.Constraints()
    where = {"header": Header(frame_id=frame), "link_name": link}
    if radius is not None:
        ball = SolidPrimitive(type=SolidPrimitive.SPHERE, dimensions=[radius])
        region = msg.BoundingVolume(primitives=[ball], primitive_poses=[Pose(position=message.position)])
        constraints.position_constraints = [msg.PositionConstraint(constraint_region=region, **where)]
    if angles is not None:
        tolerances = {
            f"absolute_{axis}_axis_tolerance": float(angle) for axis, angle in zip("xyz", angles, strict=True)
        }
        constraints.orientation_constraints = [
            msg.OrientationConstraint(
                orientation=message.orientation, parameterization=parameterization, **where, **tolerances
            )
        ]
    return constraints


def state(positions, names=FR3.joint_names, **fields):
    return msg.RobotState(joint_state=JointState(name=names, position=list(map(float, positions))), **fields)


def box(name, position, size=0.1, frame="", **fields):
    cube = SolidPrimitive(type=SolidPrimitive.BOX, dimensions=np.broadcast_to(size, 3).astype(float).tolist())
    x, y, z = map(float, position)
    pose = Pose(position=Point(x=x, y=y, z=z))
    return msg.CollisionObject(id=name, header=Header(frame_id=frame), pose=pose, primitives=[cube], **fields)


def diff(*objects, attached=(), **fields):
    robot_state = msg.RobotState(is_diff=True, attached_collision_objects=attached)
    world = msg.PlanningSceneWorld(collision_objects=objects)
    return msg.PlanningScene(**{"is_diff": True, "robot_state": robot_state, "world": world} | fields)


def motion_in(trajectory):
    trajectory = getattr(trajectory, "joint_trajectory", trajectory)
    times = [point.time_from_start.sec + point.time_from_start.nanosec / 1e9 for point in trajectory.points]
    columns = (
        [list(getattr(point, kind)) for point in trajectory.points]
        for kind in ("positions", "velocities", "accelerations")
    )
    return kinodyn.Motion.from_samples(trajectory.joint_names, times, *columns)


def dense(trajectory):
    motion = motion_in(trajectory)
    return motion.sample(np.linspace(0, motion.duration, 1000))
