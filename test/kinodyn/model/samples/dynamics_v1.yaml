format: kinodyn.dynamics
version: 1
joints:
  joint1: {rotor_inertia: 0.5, damping: 0.2, friction: 1.5, torque_offset: 0.3}
  joint2:
    links: [link2, tip]
    mass: 2
    com: [0.25, 0, 0]
    inertia: [0.01, 0.1, 0.1, 0, 0, 0]
    rotor_inertia: 2e-1
payload: {tip: tip, mass: 0.5}
fit: {error: 0.05}
