from pytest_cricket.judges.closeness import _stated as stated

__all__ = ["stated"]
