version: 1
start: home
via:
  - {pose: {position: [0.4, 0, 0.2], orientation: [1, 0, 0, 0]}}
  - pose: {position: [0.4, 0, 0.2], orientation: [1, 0, 0, 0]}
    arc: {through: [0.6, 0, 0.2], normal: [0, 0, -1], tolerance: 0.0005, angle: 0.02}
    feed: {speed: 0.25, within: 5%}
    wrench: [0, 0, 30, 0, 0, 1]
  - curve: {poses: [[0.4, 0.1, 0.2, 1, 0, 0, 0], {position: [0.5, 0.1, 0.2], orientation: [1, 0, 0, 0]}], free: rz}
target: {pose: {position: [0.5, -1, 0.1]}, moving: [0, 0.2, 0], track: 0.4}
