"""A regression suite for LLM apps. These names, the fixtures and the options are the whole public API."""

from pytest_cricket.core.records.messages import Passage, Prompt, Reply, Verdict
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import Outcome, Result

__all__ = ["Outcome", "Passage", "Prompt", "Question", "Reply", "Result", "Verdict"]
