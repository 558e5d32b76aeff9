"""Pictures of motions, and a viewer in the browser."""

from kinodyn.viz.motion_plot import plot_motion
from kinodyn.viz.saving import save_plot
from kinodyn.viz.viewer import Viewer

__all__ = ["Viewer", "plot_motion", "save_plot"]
