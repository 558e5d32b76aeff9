"""Which links are checked against each other, and why the others are not."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision.clearance import TOUCHING
from kinodyn.collision.shapes.distance_query import DistanceQuery
from kinodyn.collision.shapes.solids import Solid
from kinodyn.model.description.tree import Tree

POSTURES_TRIED = 200
_JOINED = 0.01  # [m] two housings of one joint are about this near

NEIGHBOURS = "there is no SRDF, and they meet at a joint"
ALWAYS_TOUCHING = f"there is no SRDF, and they touch in each of {POSTURES_TRIED} random postures"
RIGID = "they touch, and never move against each other"


class LinkPairs(NamedTuple):
    """The pairs to check, the one nearer the tip first, and by reason the names of those that are left out."""

    checked: list[tuple[Solid, Solid]]
    skipped: dict[str, list[tuple[str, str]]]


def link_pairs(
    tree: Tree, solids: Sequence[Solid], disabled: frozenset[frozenset[str]], moving: set[str], poses: Array
) -> LinkPairs:
    """Sort all pairs of `solids`. Those that the SRDF has `disabled` are the user's choice, and in neither list.

    `moving` names the joints that move, and `poses` (K, m + 1, 4, 4) are the joints' frames in random postures.
    """
    query = DistanceQuery(poses)
    joints_between = {} if disabled else dict(_joined_by_bare_links(tree, {solid.name for solid in solids}, moving))
    pairs = LinkPairs([], {})
    for a, b in itertools.combinations(sorted(solids, key=lambda solid: -solid.frame), 2):
        names = frozenset((a.name, b.name))
        if names in disabled:
            continue
        if a.frame == b.frame:
            if touch(query, a, b):
                pairs.skipped.setdefault(RIGID, []).append((b.name, a.name))
            continue
        reason = None if disabled else _reason_to_skip(query, a, b, joints_between.get(names))
        if reason is None:
            pairs.checked.append((a, b))
        else:
            pairs.skipped.setdefault(reason, []).append((b.name, a.name))
    return pairs


def touch(query: DistanceQuery, a: Solid, b: Solid) -> bool:
    """Whether two solids collide in the first posture of `query`."""
    return query.at_least(0, a, b, TOUCHING, TOUCHING) < TOUCHING or query.nested(0, a, b)


def _reason_to_skip(query: DistanceQuery, a: Solid, b: Solid, joints_between: float | None) -> str | None:
    samples = range(len(query.poses))
    if joints_between is not None:
        if joints_between <= 1:
            return NEIGHBOURS
        # Only their places tell the housings of a wrist from a carriage and a post that hang on one bare link.
        near = [query.at_least(sample, a, b, _JOINED, -np.inf) < _JOINED for sample in samples]
        if np.mean(near) > 0.9:
            return NEIGHBOURS
    if all(query.at_least(sample, a, b, TOUCHING, TOUCHING) < TOUCHING for sample in samples):
        return ALWAYS_TOUCHING
    return None


def _joined_by_bare_links(tree: Tree, shaped: set[str], moving: set[str]) -> Iterator[tuple[frozenset[str], float]]:
    """Pairs of `shaped` links with only bare links between them, and the number of `moving` joints on that way.

    The number is infinite unless one link carries the other.
    """
    # For each link: the shaped links that border its patch of bare links, and the one above with its distance.
    borders: dict[str, list[str]] = {tree.root: [tree.root] if tree.root in shaped else []}
    above: dict[str, tuple[str | None, int]] = {tree.root: (tree.root if tree.root in shaped else None, 0)}
    for joint in tree.joints.values():
        patch = [joint.parent] if joint.parent in shaped else borders[joint.parent]
        ancestor, count = above[joint.parent]
        count += joint.name in moving
        if joint.child not in shaped:
            borders[joint.child] = patch
            above[joint.child] = (ancestor, count)
            continue
        for other in patch:
            yield frozenset((joint.child, other)), count if other == ancestor else np.inf
        patch.append(joint.child)
        above[joint.child] = (joint.child, 0)
