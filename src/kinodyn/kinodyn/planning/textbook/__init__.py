"""Planning as the textbooks do it: state (q, v), control τ and forward dynamics, by any scheme of `kinodyn.ocp`."""

from kinodyn.planning.textbook.scope import check_scope
from kinodyn.planning.textbook.starts import raw_answer, seeds, with_origin

__all__ = ["check_scope", "raw_answer", "seeds", "with_origin"]
