"""What is wrong, in the problem's own names: with a guess before the solver starts, and with an answer after."""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError, KinodynError
from kinodyn.ocp.numerics.nlp import evaluate
from kinodyn.ocp.program.solver import Iterate
from kinodyn.ocp.program.transcription import Transcription
from kinodyn.ocp.results.solution import Solution

_FEASIBLE = 1e-8  # in scaled units
_STATUSES = {
    "Infeasible_Problem_Detected": "the constraints could not be met on this mesh from this guess",
    "Restoration_Failed": "the solver found no way back to the constraints",
    "Maximum_Iterations_Exceeded": "the solver reached its iteration limit",
    "Maximum_WallTime_Exceeded": "the solver reached its time limit",
    "Maximum_CpuTime_Exceeded": "the solver reached its time limit",
    "Diverging_Iterates": "the variables grew without end, so the cost may have no minimum",
    "Not_Enough_Degrees_Of_Freedom": "there are more equations than unknowns",
    "Invalid_Number_Detected": "a function or its derivative became NaN or infinite",
}


class SolveError(KinodynError):
    """The solver found no solution, though one may exist.

    `constraint` names what is violated most, by `violation` in its own units, at `time` (None for an integral).
    It is None if all constraints hold. `solution` is the last iterate, and `status` is IPOPT's.
    """

    solution: Solution
    status: str
    constraint: str | None = None
    time: float | None = None
    violation: float = 0.0


def solve_error(transcription: Transcription, iterate: Iterate, solution: Solution) -> SolveError:
    """The error for a failed `iterate`, which names the constraint that it breaks most."""
    excess = np.maximum(transcription.row_lower - iterate.rows, iterate.rows - transcription.row_upper)
    scaled = np.nan_to_num(excess / transcription.row_scales, nan=np.inf)
    worst = int(scaled.argmax())
    sentences = [f"No solution: {_STATUSES.get(iterate.status, 'the solver stopped')} ({iterate.status})."]
    error = SolveError()
    error.solution, error.status = solution, iterate.status
    if scaled[worst] <= _FEASIBLE:
        sentences.append("The last iterate meets the constraints, but is not known to be optimal.")
    else:
        block = next(block for block in transcription.blocks if worst <= block.rows[-1, -1])
        place, entry = divmod(worst - block.rows[0, 0], len(block.labels))
        fraction, model = block.times[place], transcription.model
        if block is transcription.block_of.get(model.end_rows):
            fraction = model.constraints[model.end_rows.names[entry]].at == "final"
        error.constraint, error.violation = block.labels[entry], float(excess[worst])
        error.time = None if np.isnan(fraction) else float(fraction * solution.duration)
        when = "" if error.time is None else f" at t = {error.time:.6g}"
        sentences.append(f"Most violated is {error.constraint}, by {error.violation:.3g}{when}.")
        if pressed := _pressed_bounds(transcription, iterate):
            sentences.append(f"At a bound: {', '.join(pressed[:6])}.")
    if hint := transcription.scheme._failure_hint:
        sentences.append(f"Note that {hint}.")
    error.args = (" ".join(sentences),)
    return error


def _pressed_bounds(transcription: Transcription, iterate: Iterate) -> list[str]:
    z, lower, upper = iterate.unknowns, transcription.lower, transcription.upper
    pressed = (np.minimum(z - lower, upper - z) < 1e-6 * transcription.sizes) & (lower < upper)
    places = (transcription.states[transcription.grid.bounded], transcription.controls, transcription.parameters[None])
    found = [
        (share, label if len(nodes) == 1 else f"{label} at {share:.0%} of the nodes")
        for stack, nodes in zip(transcription.model.stacks, places, strict=True)
        for label, share in zip(stack.labels, pressed[nodes].mean(axis=0), strict=True)
        if share
    ]
    return [text for _, text in sorted(found, key=lambda each: -each[0])]


def check_guess(transcription: Transcription, guess: Array) -> None:
    """Raises `InputError` if a function, or a derivative that the solver needs, is not finite at `guess`."""
    free, model = transcription.lower < transcription.upper, transcription.model
    costs = zip(transcription.costs, (["the cost's integrand"], ["the final cost"]), strict=True)
    for term, labels in [*transcription.terms, *costs]:
        if term.kernel.is_zero:
            continue
        points, jacobian = guess[term.unknowns], term.kernel.jacobian
        at_ends = term.unknowns is transcription.ends
        inputs = [label for stack in model.stacks for label in stack.labels]
        if at_ends:
            inputs = [f"{label}(0)" for label in model.states.labels + model.controls.labels] + inputs
        values = term.kernel.values(points, term.constants)
        slopes = np.where(
            free[term.unknowns[:, jacobian.columns]], evaluate(jacobian.function, points, term.constants), 0
        )
        if len(found := np.argwhere(~np.isfinite(values))):
            point, output = found[0]
            what, value = labels[output], values[point, output]
        elif len(found := np.argwhere(~np.isfinite(slopes))):
            point, entry = found[0]
            output, value = jacobian.rows[entry], slopes[point, entry]
            what = f"the derivative of {labels[output]} by {inputs[jacobian.columns[entry]]}"
        else:
            continue
        time = np.ravel(term.constants[point])[0] * guess[transcription.parameters[-1]]
        used = jacobian.columns[jacobian.rows == output][:8]
        where = [] if at_ends else [f"t = {time:.6g}"]
        where += [f"{inputs[index]} = {points[point, index]:.6g}" for index in used]
        cause = f"{what} is {'NaN' if np.isnan(value) else 'infinite'} at the guess, where {', '.join(where)}"
        raise InputError(cause.removesuffix(", where "), field="guess")
