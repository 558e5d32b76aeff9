# Take a finished part out of a mill, put a blank in its place, and wait for the door.
#   kinodyn plan examples/cycles/fr3_machine_tending.yaml --robot fr3 -o tending.json --plot tending.gif
start: home
other_joints: &open {fr3_finger_joint1: 0.04}
clearance: 0.015
tool:
  retreat: &stroke {distance: 0.08, speed: 0.25, touching: [bench, fixture]}
  approach: *stroke
obstacles:
  - {name: bench, box: [0.5, 0.3, 0.04], position: [0.25, -0.45, -0.02]}
  - {name: fixture, box: [0.12, 0.12, 0.1], position: [0.6, 0.15, 0.15]}
  - {name: mill, box: [0.4, 0.64, 0.1], position: [0.7, 0.15, 0.05]}   # its bed, sides and back
  - {name: mill, box: [0.4, 0.02, 0.55], position: [0.7, -0.16, 0.375]}
  - {name: mill, box: [0.4, 0.02, 0.55], position: [0.7, 0.46, 0.375]}
  - {name: mill, box: [0.02, 0.64, 0.55], position: [0.89, 0.15, 0.375]}

objects:
  finished: {mass: 0.7, shape: &round {cylinder: {radius: 0.025, length: 0.07}}, position: [0.6, 0.15, 0.235]}
  blank: {mass: 1.1, shape: *round, position: [0.35, -0.45, 0.035]}

steps:
  # The parts are round, so the hand may come at any turn.
  - move: {target: &fixture {pose: &down {position: [0.6, 0.15, 0.255], orientation: [1, 0, 0, 0], free: rz}}, tool: {retreat: null}}
  - grip: {object: finished, time: 0.4, other_joints: &closed {fr3_finger_joint1: 0.025}}
  - move:
      target:
        any_of:   # either free place on the bench will do
          - {pose: {<<: *down, position: [0.1, -0.45, 0.055]}}
          - {pose: {<<: *down, position: [0.2, -0.38, 0.055]}}
  - release: {object: finished, time: 0.3, other_joints: *open}

  - move: {target: {pose: {<<: *down, position: [0.35, -0.45, 0.055]}}}
  - grip: {object: blank, time: 0.4, other_joints: *closed}
  - move: {target: *fixture}
  - wait: 0.5   # for the fixture to clamp
  - release: {object: blank, time: 0.3, other_joints: *open}

  - move: {target: home, tool: {approach: null}}
  - wait: 1.5   # for the door
