"""The process in which `read_triangles` reads a large file."""

import sys
from pathlib import Path

from kinodyn.model.meshes.reading import answer_parent

if __name__ == "__main__":
    sys.exit(answer_parent(Path(sys.argv[1])))
