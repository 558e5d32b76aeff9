"""How large a mesh may be."""

from kinodyn.errors import InputError

MAX_TRIANGLES = 1_000_000


def check_mesh_size(triangles: int, *, field: str | None = None, file: object = None) -> None:
    """Refuse a mesh of more than `MAX_TRIANGLES`."""
    if triangles > MAX_TRIANGLES:
        cause = f"a mesh of {triangles:,} triangles is above the limit of {MAX_TRIANGLES:,}; simplify it"
        raise InputError(cause, field=field, file=file)
