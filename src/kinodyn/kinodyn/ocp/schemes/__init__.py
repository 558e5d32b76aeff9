"""The schemes by name. A new one is a file in this folder and an entry in `_KINDS`."""

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files import shown, suggestion
from kinodyn.ocp.arguments import whole_number
from kinodyn.ocp.mesh import MAX_DEGREE
from kinodyn.ocp.numerics.polynomials import Lagrange
from kinodyn.ocp.schemes.euler import Euler
from kinodyn.ocp.schemes.hermite_simpson import HermiteSimpson
from kinodyn.ocp.schemes.legendre import Gauss, Legendre, Lobatto, Radau
from kinodyn.ocp.schemes.rk4 import RungeKutta4
from kinodyn.ocp.schemes.scheme import Scheme
from kinodyn.ocp.schemes.trapezoidal import Trapezoidal
from kinodyn.ocp.schemes.zoh import ZeroOrderHold

_KINDS = (Euler(), Trapezoidal(), HermiteSimpson(), RungeKutta4(), ZeroOrderHold(), Gauss(), Radau(), Lobatto())
_INTEGRAL_FORMS = {scheme.name: scheme for scheme in (Gauss(integral=True), Radau(integral=True))}
SCHEMES = tuple(scheme.name for scheme in _KINDS)


def find_scheme(scheme: str | Scheme, form: str = "differential") -> Scheme:
    """The scheme of that name, in its "differential" or "integral" `form`."""
    if not isinstance(scheme, Scheme):
        if scheme not in SCHEMES:
            raise InputError(f"{shown(scheme)} is not a scheme; {suggestion(str(scheme), SCHEMES)}", field="scheme")
        scheme = _KINDS[SCHEMES.index(scheme)]
    if form == "differential":
        return scheme
    if form != "integral":
        raise InputError(f"must be 'differential' or 'integral', not {shown(form)}", field="form")
    if scheme.name not in _INTEGRAL_FORMS:
        raise InputError(f"only lg and lgr have an integral form, and {scheme.name} has none", field="form")
    return _INTEGRAL_FORMS[scheme.name]


def differentiation_matrix(scheme: str, points: int) -> Array:
    """D of "lg", "lgr" or "lgl" with that many collocation points on [-1, 1], as in the defect D·X - h/2·F.

    It is points × (points + 1) for the first two, and square for "lgl".
    """
    found = find_scheme(scheme)
    if not isinstance(found, Legendre):
        raise InputError(f"only lg, lgr and lgl have a differentiation matrix, not {found.name}", field="scheme")
    extra = isinstance(found, Lobatto)
    collocation, support = found.nodes(whole_number(points, "points", 1 + extra, MAX_DEGREE) - extra)
    return Lagrange(support).derivatives(collocation) / 2
