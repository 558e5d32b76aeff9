name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  without-ros:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  # The way that docs/ros.md describes: Jazzy's own Pinocchio and tools, with Ubuntu's NumPy 1.26.
  jazzy:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container: ros:jazzy
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/kinodyn
      - name: Install the dependencies
        run: |
          apt-get update
          apt-get install -y python3-pip python3-pytest python3-pytest-timeout
          rosdep update
          rosdep install --from-paths src --ignore-src -y
          python3 -m pip install --user --break-system-packages -r src/kinodyn/tools/jazzy-requirements.txt
      - name: Build
        run: |
          source /opt/ros/jazzy/setup.bash
          colcon build
      - name: Test the nodes and the launch files
        run: |
          source install/setup.bash
          cd src/kinodyn
          python3 -m pytest -p no:launch_testing -p no:launch_ros -rs test/kinodyn_ros test/system --ignore test/system/test_run_script.py
