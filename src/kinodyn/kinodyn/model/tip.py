"""The tip of the chain, when the user names none."""

import re
from collections.abc import Collection

from kinodyn.errors import InputError
from kinodyn.model.tree import Tree

# The usual names of a tool frame, the most telling first.
_TOOL_NAMES = (
    "tcp|tool_cent(er|re)_point",
    "tool0",
    "tool_frame|tool_link|tool",
    "ee_link|end_effector(_link)?|eef?",
    "flange",
)
_MAX_LISTED = 20


def default_tip(tree: Tree, locked: Collection[str] = ()) -> tuple[str, str]:
    """The only moving leaf or else the usual tool frame, and the reason for choosing it."""
    moved_by: dict[str, tuple[str, ...]] = {tree.root: ()}
    for joint in tree.joints.values():
        moves = joint.type != "fixed" and joint.name not in locked
        moved_by[joint.child] = moved_by[joint.parent] + (joint.name,) * moves
    parents = {joint.parent for joint in tree.joints.values()}
    leaves = [link for link, joints in moved_by.items() if joints and link not in parents]
    if not leaves:
        raise InputError("it has no joint that moves")
    if len(leaves) == 1:
        return leaves[0], "the only end of the chain"
    tools = [
        [link for link, joints in moved_by.items() if joints and re.search(f"(^|[_/-])({pattern})$", link.lower())]
        for pattern in _TOOL_NAMES
    ]
    # Tool frames on different branches belong to different arms.
    chains = sorted((moved_by[link] for named in tools for link in named), key=len)
    if chains and all(chain == chains[-1][: len(chain)] for chain in chains):
        best = next(named for named in tools if named)
        if len(best) == 1:
            return best[0], "the usual name of a tool frame"
    by_depth = sorted(leaves, key=lambda link: -len(moved_by[link]))
    candidates = list(dict.fromkeys([link for named in tools for link in named] + by_depth))
    listed = ", ".join(f"{link} ({len(moved_by[link])} joints)" for link in candidates[:_MAX_LISTED])
    more = f" and {len(candidates) - _MAX_LISTED} more" if len(candidates) > _MAX_LISTED else ""
    raise InputError(f"the robot has several ends, so name one as the tip: {listed}{more}", field="tip")
