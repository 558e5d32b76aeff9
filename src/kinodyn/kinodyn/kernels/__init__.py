"""Compile CasADi functions in the background, and keep them on disk."""

from kinodyn.kernels.jobs import stop_builds
from kinodyn.kernels.kernel import Kernel

__all__ = ["Kernel", "stop_builds"]
