import pytest
from numpy.testing import assert_array_equal

from kinodyn import Goal, InputError, load_robot

SRDF = """<robot name="two_link">
<group_state name="level" group="arm"><joint name="joint1" value="0"/><joint name="joint2" value="0"/></group_state>
<group_state name="up" group="arm"><joint name="joint2" value="0.5"/><joint name="joint1" value="1.5"/></group_state>
</robot>"""


@pytest.mark.parametrize("target", ["up", {"joints": "arm/up"}])
def test_a_goal_may_start_and_end_at_named_states(target):
    goal = Goal(start="level", target=target)
    task = Goal.from_dict(goal.to_dict()).resolve(load_robot("two_link", srdf=SRDF))
    assert_array_equal([task.start, task.target], [[0, 0], [1.5, 0.5]])


def test_an_unknown_state_names_its_field():
    with pytest.raises(InputError, match=r"target\.joints: .*did you mean 'up'"):
        Goal(start="level", target="upp").resolve(load_robot("two_link", srdf=SRDF))
