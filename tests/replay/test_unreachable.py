"""Telling a server that is not there from one that failed."""

import errno

from pytest_cricket.replay.calls.failures import is_unreachable


def test_a_refused_async_connection_on_windows_is_told_from_a_bad_argument():
    wrapper, cause = ConnectionError("All connection attempts failed"), OSError(errno.EINVAL, "It was refused")
    wrapper.__cause__ = cause
    assert not is_unreachable(wrapper)
    cause.winerror = 1225
    assert is_unreachable(wrapper)
