# The quickest way to swing 5 kg across the table.
#   kinodyn plan examples/goals/ur5e_fastest.yaml --robot ur5e -o motion.json --plot motion.png
start: [0, -90 deg, 90 deg, -90 deg, -90 deg, 0]
target: {joints: [120 deg, -40 deg, 40 deg, -90 deg, -90 deg, 45 deg]}
payload: {mass: 5.0, com: [0, 0, 0.05]}
