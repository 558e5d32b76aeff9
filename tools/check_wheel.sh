#!/usr/bin/env bash
# Builds the wheel, installs it in a new environment outside the checkout, and plans with it.
# usage: ./run tools/check_wheel.sh [PYTHON...]
set -euo pipefail
root=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd -P)
uv=$(command -v uv || echo "$root/.run/uv/bin/uv")
(($#)) || set -- "$(command -v python)"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH LD_LIBRARY_PATH VIRTUAL_ENV AMENT_PREFIX_PATH
export UV_CACHE_DIR=${UV_CACHE_DIR:-$root/.run/uv-cache} KINODYN_CACHE=$scratch/kernels KINODYN_CC=none

# The wheel is built from the source archive, which is so checked too.
"$uv" build --quiet --python "$1" --out-dir dist "$root"
for python in "$@"; do
    "$uv" venv --quiet --clear --python "$python" venv
    "$uv" pip install --quiet --link-mode symlink --python venv dist/*.whl
    venv/bin/kinodyn plan "$root/examples/goals/ur5e_fastest.yaml" --robot ur5e -o motion.json >/dev/null
    venv/bin/kinodyn verify motion.json --robot ur5e >/dev/null
    echo "The wheel plans and verifies on $(venv/bin/python --version)."
done
