"""A UR5e picks a full cup off a table, carries it upright past a post, sets it down and goes home."""

import kinodyn

HOME = [0, -1.57, 1.57, -1.57, -1.57, 0]
DOWN = [1, 0, 0, 0]  # the tool's z points at the table
SCENE = [
    {"name": "table", "box": [1.2, 1.6, 0.04], "position": [0.3, 0, -0.03]},
    {"name": "post", "cylinder": {"radius": 0.04, "length": 0.3}, "position": [0.6, 0, 0.15]},
]
CUP = {
    "mass": 2.0,
    "com": [0, 0, 0.06],
    "shape": {"cylinder": {"radius": 0.04, "length": 0.1}, "position": [0, 0, 0.06]},
}
STEPS = {
    "approach": {
        "target": {"pose": {"position": [0.5, 0.35, 0.13], "orientation": DOWN}},
        "tool": {"approach": 0.08},
    },
    "carry": {
        "target": {"pose": {"position": [0.5, -0.35, 0.13], "orientation": DOWN}},
        "payload": CUP,
        "tool": {"retreat": 0.05, "approach": 0.05, "upright": "3 deg", "speed": 1.0},
    },
    "go home": {"target": {"joints": HOME}, "tool": {"retreat": 0.12}},
}

planner = kinodyn.Planner(kinodyn.load_robot("ur5e"))
start, cycle = HOME, 0.0
for name, keys in STEPS.items():
    motion = planner.plan(kinodyn.Goal(start=start, obstacles=SCENE, clearance=0.005, **keys))
    start, cycle = motion.positions[-1], cycle + motion.duration
    print(f"{name}: {motion.duration:.2f} s; checked {', '.join(motion.report.checked)}")
print(f"The cycle takes {cycle:.2f} s, and the gripper's time.")
