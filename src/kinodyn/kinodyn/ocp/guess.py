"""Where the solver starts: each variable's own guess, unless the call to solve brings another."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files import shown, suggestion
from kinodyn.ocp.declarations import Guess, Stack, Variable, as_guess
from kinodyn.ocp.model import Model, points_of
from kinodyn.ocp.program.transcription import Transcription
from kinodyn.ocp.results.solution import Solution


class InitialGuess:
    """`given` is None, an earlier solution (of any problem with some of these names), or guesses by name."""

    def __init__(self, model: Model, given: Solution | Mapping[str, Any] | None) -> None:
        self.model = model
        variables = {each.name: each for stack in model.stacks for each in stack.variables}
        self._guesses = {name: each.guess for name, each in variables.items()}
        if isinstance(given, Solution):
            shared = variables.keys() & {name for stack in given._model.stacks for name in stack.slices}
            if shared == {"duration"}:
                raise InputError("the solution has none of this problem's variables", field="guess")
            self._guesses |= {name: _from_solution(given, variables[name]) for name in shared}
        elif isinstance(given, Mapping):
            for name, guess in given.items():
                if name not in variables:
                    raise InputError(
                        f"there is no variable {shown(name)}; {suggestion(name, variables)}", field="guess"
                    )
                self._guesses[name] = as_guess(guess, name, variables[name].size)
        elif given is not None:
            raise InputError(f"must be a solution or a dict of guesses by name, not {shown(given)}", field="guess")
        self.parameters = self._sample(model.parameters, np.zeros(1), 1.0)[0]

    def states(self, fractions: Array) -> Array:
        """(N, states) at `fractions` (N,) of the duration, within the bounds."""
        return self._sample(self.model.states, fractions, self.parameters[-1])

    def controls(self, fractions: Array) -> Array:
        """(N, controls) at `fractions` (N,) of the duration, within the bounds."""
        return self._sample(self.model.controls, fractions, self.parameters[-1])

    def points(self, fractions: Array) -> Array:
        """The kernels' inputs (x, u, p), a row for each of `fractions` (N,) of the duration."""
        return points_of(self.states(fractions), self.controls(fractions), self.parameters)

    def unknowns(self, transcription: Transcription) -> Array:
        """The guess as the unknowns of `transcription`, within their bounds and in the user's units."""
        grid = transcription.grid
        controls = self.controls(np.concatenate([grid.control_times, [0.0, 1.0]]))
        unknowns = np.empty(transcription.size)
        unknowns[transcription.states] = self.states(grid.state_times)
        unknowns[transcription.controls] = controls[:-2]
        unknowns[transcription.end_controls] = controls[-2:]
        unknowns[transcription.parameters] = self.parameters
        return np.clip(unknowns, transcription.lower, transcription.upper)

    def _sample(self, stack: Stack, fractions: Array, duration: float) -> Array:
        columns = [self._guesses[name](fractions, duration) for name in stack.slices]
        return np.clip(np.hstack([np.empty((len(fractions), 0)), *columns]), stack.lower, stack.upper)


def _from_solution(solution: Solution, variable: Variable) -> Guess:
    """The solution's curve, stretched to the new duration."""
    size = (sample := solution._sampler(variable.name))(np.zeros(1)).shape[1]
    if size != variable.size:
        raise InputError(f"{variable.name} has size {size} in the solution, and {variable.size} here", field="guess")
    return lambda fractions, _: sample(fractions)
