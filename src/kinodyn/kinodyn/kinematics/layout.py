"""Named parts of the flat vectors that kernels take and give."""

import casadi


class Layout:
    """A flat vector made of named parts of the given sizes, in order."""

    def __init__(self, **sizes: int) -> None:
        self.slices: dict[str, slice] = {}
        self.size = 0
        for name, size in sizes.items():
            self.slices[name] = slice(self.size, self.size + size)
            self.size += size

    def __getitem__(self, name: str) -> slice:
        return self.slices[name]

    def symbols(self, name: str) -> tuple[casadi.SX, dict[str, casadi.SX]]:
        """A symbolic vector, and its parts."""
        vector = casadi.SX.sym(name, self.size)
        return vector, {part: vector[where] for part, where in self.slices.items()}

    def pack(self, **parts: casadi.SX | float) -> casadi.SX:
        """The vector with these parts. A scalar fills its part."""
        vector = casadi.SX.zeros(self.size)
        for name, where in self.slices.items():
            vector[where] = parts[name]
        return casadi.densify(vector)
