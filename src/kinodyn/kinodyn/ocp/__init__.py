"""Single-phase optimal control by collocation, for any problem that CasADi can express. It knows no robot."""

from kinodyn.ocp.failure import SolveError
from kinodyn.ocp.mesh import Mesh
from kinodyn.ocp.problem import Problem
from kinodyn.ocp.progress import Progress
from kinodyn.ocp.results.curve import Curve
from kinodyn.ocp.results.solution import MeshPass, Solution
from kinodyn.ocp.results.validation import Validation
from kinodyn.ocp.schemes import SCHEMES, differentiation_matrix
from kinodyn.ocp.schemes.rule import Rule
from kinodyn.ocp.schemes.scheme import Scheme

__all__ = [
    "SCHEMES",
    "Curve",
    "Mesh",
    "MeshPass",
    "Problem",
    "Progress",
    "Rule",
    "Scheme",
    "Solution",
    "SolveError",
    "Validation",
    "differentiation_matrix",
]
