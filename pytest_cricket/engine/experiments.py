"""Testing why a question broke, by sending the model the baseline's request, and the new one with the old passages.

Experiments are made once the verdict is known, so they can neither change it nor spend the budget that it needs.
"""

import json
import re
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pytest_cricket.core.causes.diagnosis import Break, breaks_of
from pytest_cricket.core.errors import CaseError, RunStopped, UsageError
from pytest_cricket.core.records.messages import APP, Prompt, Reply
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.redaction import scrubbed
from pytest_cricket.core.records.result import Experiment, Outcome, Result, Variant
from pytest_cricket.core.records.run import OWN_JUDGE, Run
from pytest_cricket.core.records.stored_question import QuestionLost, question_of
from pytest_cricket.core.scores.checks import measure_checks
from pytest_cricket.core.text import digest
from pytest_cricket.engine.model_calls import response_text
from pytest_cricket.engine.resources import Resources
from pytest_cricket.judges.criteria import with_examples
from pytest_cricket.judges.outcome import prepare_grade
from pytest_cricket.judges.sentences.must_satisfy import prepare_criteria
from pytest_cricket.replay.calls.ledger import Ledger, Route, using
from pytest_cricket.replay.pacing import CallLimits
from pytest_cricket.replay.storage.cassettes import MISS

_QUESTIONS_PER_PATTERN = 3
#: Each request is sent this often, and as often again if the replies are mixed.
_TRIALS = 5
#: Headers that describe the app's own request or connection, and not who may call the model.
_NOT_RESENT = re.compile(r"host$|content-(?:length|encoding)|accept-encoding|transfer-|connection$|.*idempotency")


def with_experiments(run: Run, baseline: Run, routes: Mapping[str, Route], resources: Resources) -> Run:
    """The run with the results of its experiments, from which `assess` finds the causes."""
    found: dict[tuple[Break, Variant], Experiment] = {}
    counts = Counter[object]()
    for broken in breaks_of(run, baseline):
        counts[broken.pattern] += 1
        if counts[broken.pattern] <= _QUESTIONS_PER_PATTERN:
            found |= {
                (broken, kind): Experiment(variant=kind, tried=digest(text)) for kind, text in broken.variants.items()
            }
    if not found:
        return run
    import httpx2

    with httpx2.Client(timeout=resources.settings.timeout) as client:
        experimenter = _Experimenter(run, routes, resources, client)
        pool = ThreadPoolExecutor(resources.settings.total_concurrency)
        try:
            for first in (0, _TRIALS):
                wave = [
                    (key, pool.submit(experimenter.trial, *key, first + number))
                    for key, so_far in found.items()
                    if so_far.is_right is None and not so_far.failure
                    for number in range(1 if so_far.variant.endswith("response") else _TRIALS)
                ]
                for key, future in wave:
                    found[key] = _added(found[key], future.result())
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    made = {each.result.key: tuple(found[each, variant] for variant in each.variants) for each, _ in found}
    results = (replace(each, experiments=made[each.key]) if each.key in made else each for each in run.results)
    return replace(run, results=tuple(results))


def _added(one: Experiment, other: Experiment) -> Experiment:
    right, trials, calls = one.right + other.right, one.trials + other.trials, one.calls + other.calls
    return replace(one, right=right, trials=trials, calls=calls, failure=one.failure or other.failure)


@dataclass
class _Experimenter:
    run: Run
    routes: Mapping[str, Route]
    resources: Resources
    client: Any

    def trial(self, broken: Break, variant: Variant, number: int) -> Experiment:
        miss, text, found = broken.new, broken.variants[variant], Experiment(variant=variant, tried="")
        if self.run.provenance.judge == OWN_JUDGE and broken.old.judged:
            return replace(found, failure="the cricket_judge fixture cannot grade once the tests have ended")
        # The recording belongs to the miss that it explains, so another miss gets a new experiment.
        tag = digest(miss.key, miss.model_call and miss.model_call.matched_on, miss.reply, number, length=8)
        ledger = Ledger(f"{miss.id} experiment", miss.bank, miss.model, experiment=tag)
        try:
            question = replace(question_of(miss, self.run.texts), tools=None)
            with using(ledger):
                reply = Reply(text if variant.endswith("response") else self._send(miss, text, question))
                found = replace(found, trials=1, right=int(self._is_right(broken, question, reply)))
        except QuestionLost as error:
            found = replace(found, failure=str(error))
        except RunStopped:
            found = replace(found, failure="the budget did not cover it, or the model could not be reached")
        except (CaseError, UsageError) as error:
            cause = error.cause if isinstance(error, CaseError) else "the call was refused"
            unrecorded = "no experiment is recorded, and this run has no key or may make no call"
            found = replace(found, failure=unrecorded if cause == MISS else f"the experiment failed ({cause})")
        return scrubbed(replace(found, calls=tuple(ledger.calls)), self.resources.recorder.scrub)

    def _send(self, miss: Result, request: str, question: Question) -> str:
        """The request goes where this run's own went, so a baseline can never direct a key to another address."""
        settings, route = self.resources.settings, miss.model_call and self.routes.get(miss.model_call.address)
        if not route:  # The plugin itself made the call.
            provider = self.resources.catalog.provider(miss.model)
            return provider.prepare(Prompt(**json.loads(request)), question).run().text
        headers = {name: value for name, value in route[1].items() if not _NOT_RESENT.match(name)}
        post = partial(self.client.post, route[0], content=request.encode(errors="replace"), headers=headers)
        budget = settings.models[miss.model].budget if miss.model in settings.models else None
        limits = CallLimits(miss.model, settings.total_concurrency, budget=budget, user_code=True)
        response: Any = self.resources.user_code.call(APP, limits, settings.timeout, post, lambda received: received)
        return response_text(response.content)

    def _is_right(self, broken: Break, question: Question, reply: Reply) -> bool:
        judge, accepted = self.resources.judge, self.resources.accepted.holding(broken.new)
        if entry := next((each for each in accepted if each.reply == reply.text), None):
            return entry.kind == "right"
        in_prose = broken.old.judged or broken.old.overruled
        graded = prepare_grade(with_examples(question, accepted), reply, in_prose=in_prose, judge=judge.prepare).run()
        graded = prepare_criteria(judge, question, reply.text, graded).run()
        return graded["outcome"] in (Outcome.CORRECT, None) and not measure_checks(question, reply).breach
