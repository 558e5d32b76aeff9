from setuptools import setup

NODES = ("fk_broadcaster", "ik_server", "trajectory_optimizer", "torque_replay_simulator")

setup(
    name="kinodyn_ros",
    version="0.1.0",
    description="kinodyn's four nodes, and a Python client for them.",
    license="Apache-2.0",
    packages=["kinodyn_ros"],
    package_data={"kinodyn_ros": ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/kinodyn_ros"]),
        ("share/kinodyn_ros", ["package.xml"]),
    ],
    entry_points={"console_scripts": [f"{node} = kinodyn_ros.{node}:main" for node in NODES]},
)
