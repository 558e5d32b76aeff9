from kinodyn_msgs.msg import Outcome
from rclpy.serialization import deserialize_message, serialize_message

from kinodyn import InputError, PlanningError, Refusal
from kinodyn_ros.conversions.outcomes import outcome_of


def test_every_refusal_is_a_named_code():
    for refusal in Refusal:
        assert getattr(Outcome, refusal.name) == refusal.value == outcome_of(PlanningError("No.", refusal)).code


def test_an_empty_outcome_is_not_a_success():
    assert Outcome().code != Outcome.SUCCESS


def test_a_refusal_keeps_its_details():
    error = PlanningError("Too heavy.", Refusal.TOO_HEAVY, impossible=True, joint="elbow", needed=200, limit=150.0)
    assert outcome_of(error) == Outcome(
        code="too_heavy", message="Too heavy.", impossible=True, joint="elbow", needed=[200.0], limit=[150.0]
    )


def test_bad_input_names_its_field_and_any_other_error_is_internal():
    assert outcome_of(InputError("is NaN", field="start")) == Outcome(
        code="bad_input", message="start: is NaN", field="start"
    )
    assert outcome_of(KeyError("x")).code == Outcome.INTERNAL_ERROR


def test_text_that_a_message_cannot_hold_is_escaped():
    sent = serialize_message(outcome_of(InputError("unknown", field="a\ud800b\0c·")))
    assert deserialize_message(sent, Outcome).message == r"a\ud800b\0c·: unknown"
