"""Planning as the textbooks do it: state (q, v), control τ and forward dynamics, by any scheme of `kinodyn.ocp`."""

from kinodyn.planning.textbook.scope import check_scope
from kinodyn.planning.textbook.starts import plan_by_textbook, with_origin

__all__ = ["check_scope", "plan_by_textbook", "with_origin"]
