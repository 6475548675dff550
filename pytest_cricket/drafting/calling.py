"""Making a draft's calls: several at a time, with progress, and through cassettes, pacing and the budget."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from tqdm import tqdm

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.result import Call
from pytest_cricket.core.steps import Step
from pytest_cricket.drafting.draft import slug
from pytest_cricket.drafting.prompts import SYSTEM
from pytest_cricket.models.provider import Provider
from pytest_cricket.replay.ledger import Ledger, using

#: The id of the page that a call is about, and its message.
Request = tuple[str, str]


class DraftCaller:
    def __init__(self, model: Provider, threads: int) -> None:
        self.model = model
        self.calls: list[Call] = []
        #: Why a call failed, by the id of its page.
        self.errors: dict[str, CaseError] = {}
        self._threads = threads

    def prepare(self, request: Request) -> Step[str]:
        # Even a useless reply is recorded, so that a page which has not changed is not paid for twice.
        page, message = request
        return self.model.prepare_completion(SYSTEM, message, label=f"draft-{slug(page)}", read=lambda r: r.text)

    def complete(self, requests: Sequence[Request], progress_label: str) -> list[str | None]:
        """The replies in order, with None for a call that failed."""
        pool = ThreadPoolExecutor(self._threads)
        try:
            replies = pool.map(self._complete_one, requests)
            return list(tqdm(replies, progress_label, len(requests), unit="call", delay=2, mininterval=1, leave=False))
        finally:
            pool.shutdown(cancel_futures=True)

    def _complete_one(self, request: Request) -> str | None:
        with using(Ledger("draft", model=self.model.name)) as ledger:
            try:
                return self.prepare(request).run()
            except CaseError as error:
                self.errors[request[0]] = error
                return None
            finally:
                self.calls.extend(ledger.calls)
