# Stack 24 cartons from an infeed table on a pallet, in four layers of six, with a suction gripper.
#   kinodyn plan examples/cycles/ur5e_palletising.yaml --robot ur5e -o pallet.json --plot pallet.png
start: home
base: {position: [0, 0, 0.3]}   # on a pedestal; everything else is in the cell's frame
tcp: {position: [0, 0, 0.12], mass: 0.8, com: [0, 0, 0.05], shape: {cylinder: {radius: 0.03, length: 0.12}, position: [0, 0, 0.06]}}
payload: {grip: {pull: 60, shear: 20, moment: 3}}   # what the cup bears
clearance: 0.02
tool:
  upright: 0.3
  retreat: &stroke {distance: 0.13, touching: [table, pallet, "box*"]}   # straight, past the neighbours
  approach: *stroke
obstacles:
  - {name: pedestal, cylinder: {radius: 0.09, length: 0.3}, position: [0, 0, 0.15]}
  - {name: table, box: [0.56, 0.36, 0.1], position: [0.45, -0.4, 0.05]}
  - {name: pallet, box: [0.56, 0.36, 0.1], position: [0.45, 0.4, 0.05]}
allowed_collisions: [[pedestal, base_link_inertia]]

objects:   # numbered in the order in which they are picked
  box01: &box {mass: 2, shape: {box: [0.16, 0.12, 0.08]}, position: [0.62, -0.335, 0.38]}
  box02: {<<: *box, position: [0.45, -0.335, 0.38]}
  box03: {<<: *box, position: [0.28, -0.335, 0.38]}
  box04: {<<: *box, position: [0.62, -0.465, 0.38]}
  box05: {<<: *box, position: [0.45, -0.465, 0.38]}
  box06: {<<: *box, position: [0.28, -0.465, 0.38]}
  box07: {<<: *box, position: [0.62, -0.335, 0.3]}
  box08: {<<: *box, position: [0.45, -0.335, 0.3]}
  box09: {<<: *box, position: [0.28, -0.335, 0.3]}
  box10: {<<: *box, position: [0.62, -0.465, 0.3]}
  box11: {<<: *box, position: [0.45, -0.465, 0.3]}
  box12: {<<: *box, position: [0.28, -0.465, 0.3]}
  box13: {<<: *box, position: [0.62, -0.335, 0.22]}
  box14: {<<: *box, position: [0.45, -0.335, 0.22]}
  box15: {<<: *box, position: [0.28, -0.335, 0.22]}
  box16: {<<: *box, position: [0.62, -0.465, 0.22]}
  box17: {<<: *box, position: [0.45, -0.465, 0.22]}
  box18: {<<: *box, position: [0.28, -0.465, 0.22]}
  box19: {<<: *box, position: [0.62, -0.335, 0.14]}
  box20: {<<: *box, position: [0.45, -0.335, 0.14]}
  box21: {<<: *box, position: [0.28, -0.335, 0.14]}
  box22: {<<: *box, position: [0.62, -0.465, 0.14]}
  box23: {<<: *box, position: [0.45, -0.465, 0.14]}
  box24: {<<: *box, position: [0.28, -0.465, 0.14]}

steps:
  # Layer 1
  - move: {target: {pose: &down {orientation: [1, 0, 0, 0], symmetry: 2, position: [0.62, -0.335, 0.42]}}}
  - grip: {object: box01, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.28, 0.465, 0.18]}}}
  - release: {object: box01, time: 0.1}

  - move: {target: {pose: {<<: *down, position: [0.45, -0.335, 0.42]}}}
  - grip: {object: box02, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.45, 0.465, 0.18]}}}
  - release: {object: box02, time: 0.1}

  - move: {target: {pose: {<<: *down, position: [0.28, -0.335, 0.42]}}}
  - grip: {object: box03, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.62, 0.465, 0.18]}}}
  - release: {object: box03, time: 0.1}

  - move: {target: {pose: {<<: *down, position: [0.62, -0.465, 0.42]}}}
  - grip: {object: box04, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.28, 0.335, 0.18]}}}
  - release: {object: box04, time: 0.1}

  - move: {target: {pose: {<<: *down, position: [0.45, -0.465, 0.42]}}}
  - grip: {object: box05, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.45, 0.335, 0.18]}}}
  - release: {object: box05, time: 0.1}

  - move: {target: {pose: {<<: *down, position: [0.28, -0.465, 0.42]}}}
  - grip: {object: box06, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.62, 0.335, 0.18]}}}
  - release: {object: box06, time: 0.1}

  # Layer 2
  - move: {target: {pose: {<<: *down, position: [0.62, -0.335, 0.34]}}}
  - grip: {object: box07, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.28, 0.465, 0.26]}}}
  - release: {object: box07, time: 0.1}

  - move: {target: {pose: {<<: *down, position: [0.45, -0.335, 0.34]}}}
  - grip: {object: box08, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.45, 0.465, 0.26]}}}
  - release: {object: box08, time: 0.1}

  - move: {target: {pose: {<<: *down, position: [0.28, -0.335, 0.34]}}}
  - grip: {object: box09, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.62, 0.465, 0.26]}}}
  - release: {object: box09, time: 0.1}

  - move: {target: {pose: {<<: *down, position: [0.62, -0.465, 0.34]}}}
  - grip: {object: box10, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.28, 0.335, 0.26]}}}
  - release: {object: box10, time: 0.1}

  - move: {target: {pose: {<<: *down, position: [0.45, -0.465, 0.34]}}}
  - grip: {object: box11, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.45, 0.335, 0.26]}}}
  - release: {object: box11, time: 0.1}

  - move: {target: {pose: {<<: *down, position: [0.28, -0.465, 0.34]}}}
  - grip: {object: box12, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.62, 0.335, 0.26]}}}
  - release: {object: box12, time: 0.1}

  # Layer 3
  - move: {target: {pose: {<<: *down, position: [0.62, -0.335, 0.26]}}}
  - grip: {object: box13, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.28, 0.465, 0.34]}}}
  - release: {object: box13, time: 0.1}

  - move: {target: {pose: {<<: *down, position: [0.45, -0.335, 0.26]}}}
  - grip: {object: box14, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.45, 0.465, 0.34]}}}
  - release: {object: box14, time: 0.1}

  - move: {target: {pose: {<<: *down, position: [0.28, -0.335, 0.26]}}}
  - grip: {object: box15, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.62, 0.465, 0.34]}}}
  - release: {object: box15, time: 0.1}

  - move: {target: {pose: {<<: *down, position: [0.62, -0.465, 0.26]}}}
  - grip: {object: box16, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.28, 0.335, 0.34]}}}
  - release: {object: box16, time: 0.1}

  - move: {target: {pose: {<<: *down, position: [0.45, -0.465, 0.26]}}}
  - grip: {object: box17, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.45, 0.335, 0.34]}}}
  - release: {object: box17, time: 0.1}

  - move: {target: {pose: {<<: *down, position: [0.28, -0.465, 0.26]}}}
  - grip: {object: box18, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.62, 0.335, 0.34]}}}
  - release: {object: box18, time: 0.1}

  # Layer 4
  - move: {target: {pose: {<<: *down, position: [0.62, -0.335, 0.18]}}}
  - grip: {object: box19, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.28, 0.465, 0.42]}}}
  - release: {object: box19, time: 0.1}

  - move: {target: {pose: {<<: *down, position: [0.45, -0.335, 0.18]}}}
  - grip: {object: box20, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.45, 0.465, 0.42]}}}
  - release: {object: box20, time: 0.1}

  - move: {target: {pose: {<<: *down, position: [0.28, -0.335, 0.18]}}}
  - grip: {object: box21, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.62, 0.465, 0.42]}}}
  - release: {object: box21, time: 0.1}

  - move: {target: {pose: {<<: *down, position: [0.62, -0.465, 0.18]}}}
  - grip: {object: box22, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.28, 0.335, 0.42]}}}
  - release: {object: box22, time: 0.1}

  - move: {target: {pose: {<<: *down, position: [0.45, -0.465, 0.18]}}}
  - grip: {object: box23, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.45, 0.335, 0.42]}}}
  - release: {object: box23, time: 0.1}

  - move: {target: {pose: {<<: *down, position: [0.28, -0.465, 0.18]}}}
  - grip: {object: box24, time: 0.15}
  - move: {target: {pose: {<<: *down, position: [0.62, 0.335, 0.42]}}}
  - release: {object: box24, time: 0.1}

  - move: {target: home, tool: {approach: null}}
