"""What a solve returns."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from kinodyn.arrays import Array, frozen
from kinodyn.errors import InputError, KinodynWarning
from kinodyn.files import FilePath, shown, suggestion
from kinodyn.ocp.mesh import Mesh, locate
from kinodyn.ocp.program.solver import Iterate
from kinodyn.ocp.program.transcription import Transcription
from kinodyn.ocp.results.curve import Curve
from kinodyn.ocp.results.duals import Duals
from kinodyn.ocp.results.estimate import Estimate
from kinodyn.ocp.results.plot import Chart, Panel, draw, save
from kinodyn.ocp.results.trajectory import Trajectory
from kinodyn.ocp.results.validation import Validation, simulate
from kinodyn.ocp.schemes.scheme import Interpolant

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class MeshPass:
    """The solve on one mesh. `seconds` is wall time, set-up included."""

    mesh: Mesh
    cost: float
    iterations: int
    seconds: float
    _trajectory: Trajectory = field(repr=False, compare=False)

    @cached_property
    def error(self) -> float:
        """The estimated relative error on this mesh, as in `Solution.error`."""
        return Estimate(self._trajectory).total


class Solution:
    """A local optimum on a mesh.

    `converged` is false if a tolerance was asked for and not reached, and for the last iterate of a failure.
    `history` has a `MeshPass` for each mesh that was solved on, ending with this one.
    """

    def __init__(self, transcription: Transcription, iterate: Iterate) -> None:
        self._model, self._grid = transcription.model, transcription.grid
        self._trajectory = Trajectory(transcription, iterate.unknowns)
        self._estimate = Estimate(self._trajectory)
        self._duals = Duals(transcription, iterate, self._trajectory)
        self.scheme: str = transcription.scheme.name
        self.mesh: Mesh = self._grid.mesh
        self.cost: float = iterate.cost
        self.duration = float(self._trajectory.parameters[-1])
        self.converged: bool = iterate.success
        self.tolerance: float | None = None
        self.history: tuple[MeshPass, ...] = ()

    @property
    def error(self) -> float:
        """The estimated relative error in the dynamics, the integrals and the constraints between the nodes."""
        return self._estimate.total

    @property
    def interval_errors(self) -> Array:
        """Each interval's own part in `error`."""
        return frozen(self._estimate.within)

    def state(self, name: str) -> Curve:
        """The state `name` as a function of time, in the problem's own units."""
        part, nodes = self._part(0, name), self._grid.bounded
        values = self._trajectory.state_nodes[nodes]
        return self._curve(self._trajectory.states, values, part, self._grid.state_times[nodes])

    def control(self, name: str) -> Curve:
        """It never leaves its bounds: between the nodes, the polynomial is cut off at them."""
        return self._curve(self._trajectory.controls, self._trajectory.control_nodes, self._part(1, name))

    def parameter(self, name: str) -> Any:
        """A float, or an array for a vector."""
        return _plain(self._trajectory.parameters[self._part(2, name)])

    def costate(self, name: str) -> Curve:
        """λ of the state `name`, with H = L + λᵀf: the rate at which the cost still to come grows with the state."""
        self._warn_of_costates()
        return self._curve(self._duals.costates, self._duals.costate_nodes, self._part(0, name))

    @property
    def hamiltonian(self) -> Curve:
        """H = L + λᵀf."""
        self._warn_of_costates()
        return self._curve(
            self._duals.hamiltonian, self._duals.hamiltonian(*locate(self.mesh, self._grid.control_times))
        )

    def multiplier(self, name: str) -> Any:
        """The multiplier of a constraint, or of a variable's bounds: positive at an upper bound, negative at a lower.

        Along the path it is a `Curve`, per unit of time. Otherwise it is a number or an array: minus the cost's
        derivative by the bound.
        """
        model = self._model
        _require(name, [*model.constraints, *(name for stack in model.stacks for name in stack.slices)], "constraint")
        if name in model.constraints:
            values, varies = self._duals.of_constraint(model.constraints[name]), model.constraints[name].at == "path"
        else:
            kind = self._kind(name)
            values, varies = self._duals.of_bounds(kind)[:, self._part(kind, name)], kind < 2
        if name in model.parameters.slices and np.isnan(values).any():
            cause = f"{name} is fixed by equal bounds; to get its multiplier, free it and fix it with problem.constrain"
            raise InputError(cause)
        return self._curve(self._grid.through_controls(values), values) if varies else _plain(values[0])

    def validate(self, *, method: str = "DOP853", restart: bool = False) -> Validation:
        """Integrate the dynamics under the solution's controls with SciPy's `solve_ivp`, and compare.

        A stiff system wants `method="Radau"` or "LSODA". An unstable one drifts from any solution; `restart` begins
        each interval on the solution again.
        """
        return simulate(self._trajectory, method, restart)

    def plot(self, path: FilePath | None = None, *, figure: Figure | None = None) -> Figure:
        """States, controls, costates, the Hamiltonian, the meshes and the error; saved to `path` if one is given.

        It needs no display. For a window, pass `figure=matplotlib.pyplot.figure()`.
        """
        figure = draw(self._chart(), figure)
        if path is not None:
            save(figure, path)
        return figure

    def summary(self) -> str:
        """The result, and a line for each mesh."""
        lines = [
            self._headline(),
            f"{'intervals':>11}{'degrees':>9}{'cost':>18}{'error':>10}{'iterations':>12}{'ms':>8}",
        ]
        for each in self.history:
            degrees = "-".join(dict.fromkeys(map(str, (each.mesh.degrees.min(), each.mesh.degrees.max()))))
            figures = f"{each.cost:18.10g}{each.error:10.1e}{each.iterations:12}{1e3 * each.seconds:8.0f}"
            lines.append(f"{len(each.mesh):11}{degrees:>9}{figures}")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Solution: {self._headline()}>"

    def _headline(self) -> str:
        text = f"{self.scheme}, cost {self.cost:.8g}, duration {self.duration:.8g}, estimated error {self.error:.1e}"
        if self.converged:
            return text
        return f"{text}; " + ("NOT SOLVED" if self.tolerance is None else f"tolerance {self.tolerance:g} NOT REACHED")

    def _chart(self) -> Chart:
        states = self._model.states.variables
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", KinodynWarning)  # the heading says it
            costates = [Panel(f"λ {each.name}", self.costate(each.name)) for each in states]
            hamiltonian = Panel("H", self.hamiltonian)
        controls = [Panel(each.name, self.control(each.name), each) for each in self._model.controls.variables]
        doubt = " (may oscillate)" if self._trajectory.scheme._costate_warning else ""
        return Chart(
            title=self._headline(),
            columns={
                "States": [Panel(each.name, self.state(each.name), each) for each in states],
                f"Costates{doubt}": costates,
                "Controls and Hamiltonian": [*controls, hamiltonian],
            },
            duration=self.duration,
            mesh=self.mesh,
            passes=[each.mesh for each in self.history] or [self.mesh],
            interval_errors=self.interval_errors,
            tolerance=self.tolerance,
        )

    def _kind(self, name: str) -> int:
        return next(kind for kind, stack in enumerate(self._model.stacks) if name in stack.slices)

    def _part(self, kind: int, name: str) -> slice:
        slices = self._model.stacks[kind].slices
        _require(name, slices, ("state", "control", "parameter")[kind])
        return slices[name]

    def _sampler(self, name: str) -> Callable[[Array], Array]:
        """A variable of any kind by fractions of the duration: (N,) -> (N, size)."""
        if (kind := self._kind(name)) < 2:
            return (self.state, self.control)[kind](name)._sample
        return lambda fractions: np.tile(self.parameter(name), (len(fractions), 1))

    def _curve(
        self, pieces: Interpolant, values: Array, part: slice = slice(None), nodes: Array | None = None
    ) -> Curve:
        nodes = self._grid.control_times if nodes is None else nodes
        return Curve(lambda at: pieces(*locate(self.mesh, at))[:, part], self.duration, nodes, values[:, part])

    def _warn_of_costates(self) -> None:
        if warning := self._trajectory.scheme._costate_warning:
            warnings.warn(warning, KinodynWarning, stacklevel=3)


def _require(name: str, names: Iterable[str], kind: str) -> None:
    if not isinstance(name, str) or name not in names:
        raise InputError(f"there is no {kind} named {shown(name)}; {suggestion(name, names)}")


def _plain(values: Array) -> Any:
    return float(values[0]) if len(values) == 1 else frozen(values)
