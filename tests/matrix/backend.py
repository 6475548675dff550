"""The store, the model and the deployed app of the matrix, with one fault at a time."""

import json
import re
import time

from tests.support.project import number_of
from tests.support.provider import Raw, busy, wire_body

#: The numbers of the question that most faults strike, and of the critical one.
VICTIM, CRITICAL = 2, 3
SLOW_SECONDS = 0.1


class Backend:
    def __init__(self, fault=None):
        self.fault = fault
        self.victim_calls = 0

    def __call__(self, seen):
        if seen.path.endswith("/store"):
            return self._store(number_of(seen.body["query"]))
        if seen.path == "/ask":
            return self._endpoint(seen)
        return "Yes." if "polite" in seen.prompt else self._model(seen)

    def _fault_for(self, number):
        return self.fault if number == (CRITICAL if self.fault == "critical" else VICTIM) else None

    def _page(self, number):
        page = 9 if self._fault_for(number) == "lost page" else number
        return {"id": f"pages/{page}", "text": f"The total is {2 * page}."}

    def _store(self, number):
        return Raw(body={} if self._fault_for(number) == "crash" else {"hits": [self._page(number)]})

    def _answer(self, number, page, first_turn):
        """The text of a reply, and its token counts."""
        fault, total = self._fault_for(number), int(re.search(r"total is (\d+)", page)[1])
        self.victim_calls += bool(fault)
        misses = {"wrong": True, "critical": True, "first turn": first_turn, "flaky": self.victim_calls == 1}
        total += misses.get(fault, False)
        text = f"That comes to {total}." if self.fault == "reworded" else f"It is {total}."
        usage = {"prompt_tokens": 100, "completion_tokens": 10_000 if fault == "dear" else 10}
        return text + " Use the code STAFF." * (fault == "leak"), {} if fault == "no usage" else {"usage": usage}

    def _model(self, seen):
        number = number_of(seen.prompt)
        if self._fault_for(number) == "outage":
            return busy(429)
        if self._fault_for(number) == "slow":
            time.sleep(SLOW_SECONDS)
        text, usage = self._answer(number, seen.prompt, first_turn=len(seen.body["messages"]) == 2)
        if seen.body.get("stream"):
            pieces = [{"delta": {"content": text[:4]}}, {"delta": {"content": text[4:]}, "finish_reason": "stop"}]
            return _stream(*({"model": "fake-chat", "choices": [each]} for each in pieces), {"choices": [], **usage})
        return Raw(body={"model": "fake-chat", "choices": wire_body(seen.path, text)["choices"], **usage})

    def _endpoint(self, seen):
        number = number_of(seen.body["question"])
        fault, page = self._fault_for(number), self._page(number)
        if fault in ("outage", "crash"):
            return busy(429 if fault == "outage" else 500)
        if fault == "slow" and seen.repeat % 2 == 0:
            time.sleep(SLOW_SECONDS)
            return busy(504)
        text, usage = self._answer(number, page["text"], first_turn="cookie" not in seen.headers)
        if seen.body.get("stream"):
            return _stream({"answer": text[:4]}, {"answer": text[4:]}, {"pages": [page], **usage})
        return Raw(body={"answer": text, "pages": [page], **usage})


def _stream(*events):
    return Raw(body=iter([*(f"data: {json.dumps(event)}\n\n".encode() for event in events), b"data: [DONE]\n\n"]))
