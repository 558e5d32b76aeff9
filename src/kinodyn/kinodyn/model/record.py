"""The base of the model's frozen dataclasses."""

from typing import Any

import numpy as np


class Record:
    """Keeps a frozen dataclass's arrays read-only through pickling and copying."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        for value in state.values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        vars(self).update(state)
