"""What a PMIx client may do to other ranks, and what it hears when one falls silent."""
import pytest


@pytest.mark.parametrize("scene", ["signal-one", "signal-all", "bad-orders"])
def test_a_signal_reaches_its_targets_only(prun, pmix_services, layout, scene):
    assert prun.ok(*layout(4), pmix_services, scene) == 4 * b"ok\n"


@pytest.mark.parametrize("scene, status, name", [("kill", 137, "SIGKILL"),
                                                 ("terminate", 143, "SIGTERM")])
def test_ending_a_rank_is_a_failure(prun, pmix_services, layout, scene, status, name):
    message = prun.refuses(*layout(3), pmix_services, scene, status=status)
    assert message.startswith("prun: rank 0 ") and f"was killed by {name}" in message


def test_the_job_hears_once_of_a_missing_heartbeat(prun, pmix_services, layout):
    assert prun.ok(*layout(3), pmix_services, "heartbeat") == 3 * b"ok\n"
