"""Pictures of motions, and a viewer in the browser."""

from kinodyn.viz.fit_plot import plot_identification
from kinodyn.viz.motion_plot import plot_motion
from kinodyn.viz.replay_plot import plot_replay
from kinodyn.viz.saving import save_plot
from kinodyn.viz.viewer import Viewer

__all__ = ["Viewer", "plot_identification", "plot_motion", "plot_replay", "save_plot"]
