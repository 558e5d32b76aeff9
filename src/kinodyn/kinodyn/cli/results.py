"""How `replay` and `identify` hand over a result: as a file, a chart, and text or JSON."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from kinodyn.cli.motion_options import refuse_overwriting
from kinodyn.cli.outcome import print_json

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def check_result_files(output: str | None, plot_file: str | None, *inputs: str | None) -> None:
    """Refuse the names before the work, and not after it."""
    from kinodyn.viz.panels import chart_format

    if output is not None:
        refuse_overwriting(output, *inputs)
    if plot_file is not None:
        chart_format(plot_file)


def hand_over(
    result: Any, text: str, plot: Callable[[Any], "Figure"], output: str | None, plot_file: str | None, as_json: bool
) -> None:
    """`result` has `save` and `to_dict`."""
    from kinodyn.viz.panels import save_chart

    for path, save in ((output, result.save), (plot_file, lambda path: save_chart(plot(result), path))):
        if path is not None:
            save(path)
            print(f"saved {path}", file=sys.stderr)
    if as_json:
        print_json(result.to_dict())
    else:
        print(text)
