"""Pictures of motions."""

from kinodyn.viz.motion_plot import plot_motion, save_plot

__all__ = ["plot_motion", "save_plot"]
