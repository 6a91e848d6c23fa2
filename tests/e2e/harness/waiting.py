"""Waiting for a condition, so that a slow machine makes a test slower but not wrong."""

import time

# Only a failing test waits this long.
PATIENCE = 20


def wait_until(condition, what):
    """Polls until `condition` returns something true, and returns that."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {PATIENCE} s in vain for {what}"
        time.sleep(0.01)
    return result
