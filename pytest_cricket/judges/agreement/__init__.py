"""Measuring how well a judge agrees with labelled replies, for `pytest-cricket calibrate`."""
