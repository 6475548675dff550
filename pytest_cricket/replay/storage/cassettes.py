"""The cassette folder, with one small file for each call, and the choice between replaying a call and making it."""

import contextlib
import json
import os
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_cricket.core.errors import CaseError, UsageError
from pytest_cricket.core.text import digest
from pytest_cricket.files import check_writable, write_atomically
from pytest_cricket.replay.storage import codec
from pytest_cricket.replay.storage.codec import CassetteName, first_trial, read_name, slug
from pytest_cricket.replay.storage.codec import Request as Request
from pytest_cricket.replay.storage.codec import Response as Response
from pytest_cricket.replay.storage.credentials import HIDDEN
from pytest_cricket.replay.storage.difference import Explanations
from pytest_cricket.replay.storage.ignoring import answer_in, possible_ids, without, without_text
from pytest_cricket.replay.storage.secrets import MARK, Secrets
from pytest_cricket.replay.storage.streams import conceal_response
from pytest_cricket.replay.storage.trials import Journal, unpack

MISS = "cassette miss"
DAMAGED = "damaged cassette"
HIDDEN_VALUE = "a recording hides part of the reply"
APP_FOLDER = "_app"
SHARED_FOLDER = "_shared"
#: A text that every request holds is stored once if it is at least this long. Changing this orphans cassettes.
SHARED_FROM = 4096
#: A miss is compared with no more recordings than this, so that many misses take linear time.
_MAX_COMPARED = 12
#: Of what is sent to a service, such as a whole index, only this much is stored. All of it is matched.
_MAX_STORED_UPLOAD = 4096

canonical: Callable[[object], str] = json.JSONEncoder(sort_keys=True, default=str).encode


@lru_cache(maxsize=16)
def placeholder(text: str) -> str:
    """The reference that replaces a long shared text in a stored request. A short text is returned as it is."""
    return f"<{SHARED_FOLDER}/{digest(text)}.txt>" if len(text) >= SHARED_FROM else text


class Miss(Struct, frozen=True):
    """A call that is not recorded and cannot be made. Its error is slow to explain, so it is built on demand."""

    error: Callable[[], CaseError]


class Cassettes:
    def __init__(
        self,
        root: Path,
        mode: str,
        record_command: str = "the same command",
        run_id: str = "",
        ignored_text: Sequence[str] = (),
    ) -> None:
        self.ignored_text = ignored_text
        self.root = root
        self.mode = mode
        self.secrets = Secrets(root)
        self.record_command = record_command
        #: Stored in each recording, and shared by the processes of one run.
        self.run_id = run_id or uuid.uuid4().hex[:12]
        self._first_trial_runs: dict[tuple[str, int], set[str]] = {}
        self._prepared: set[str] = set()
        self._written: set[str] = set()
        #: The responses that were not written because their files held the same answer, by their new ids.
        self._unwritten: dict[str, tuple[Request, Response]] = {}
        self._listings: dict[str, dict[tuple[str, ...], list[CassetteName]]] = {}
        self._listing_lock = threading.Lock()
        self._explanations = Explanations(ignored_text)

    def decide(
        self,
        request: Request,
        missing_key: str | None = None,
        *,
        stateful: bool = False,
        reachable: bool = True,
        usable: Callable[[Response], bool] = bool,
    ) -> Response | Miss | None:
        """The recording to replay, or None to make the call, or a Miss. It has no side effect.

        A `stateful` server's answer depends on more than the request, so it is replayed only if it cannot be asked.
        """
        can_call = reachable and not missing_key and self.mode != "none"
        if stateful and can_call:
            return None
        # Work that an app does once, on first use, was recorded for whichever case came first, so any case may use it.
        borrows = request.folder == APP_FOLDER and not (can_call and request.owner)
        for candidate in chain([request], self._recorded_for_other_cases(request, stateful) if borrows else ()):
            if (recorded := self.play(candidate)) and usable(recorded):
                return recorded
        return None if can_call else Miss(partial(self.miss, request, missing_key))

    def play(self, request: Request) -> Response | None:
        if request.trial > 1:
            recorded = self._play(request)
            return None if self._is_stale(request, recorded) else recorded
        released = request.released
        return self._play(request) or (self._play(released, released=True) if released else None)

    def replays(self, name: str) -> bool:
        """Whether this run may use the file of that name, if there is one."""
        return self.mode != "off" and (self.mode != "all" or name in self._written)

    def read(self, name: str) -> bytes | None:
        """A file's content, or None if there is none. A packed trial is unpacked, or is None if it is out of date."""
        try:
            with open(f"{self.root}/{name}", "rb", buffering=0) as file:
                stored = file.read()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise UsageError(f"Cannot read {self.root / name}: {error.strerror}.") from error
        if name != first_trial(name) and b'"of":' in stored[:32]:
            first = self.read(first_trial(name))
            with contextlib.suppress(ValueError):  # The caller reports it as damaged.
                return unpack(stored, first)
        return stored

    def prepare(self, folder: str, shared: str = "") -> None:
        """Check that the cassette can be written before the call is paid for, and store the shared text."""
        if self.mode == "off":
            return
        if folder not in self._prepared:
            check_writable(self.root / folder / "cassette.json")
            self._prepared.add(folder)
        if len(shared) >= SHARED_FROM and (name := placeholder(shared)[1:-1]) not in self._prepared:
            write_atomically(self.root / name, self.secrets.conceal(canonical(shared)[1:-1]))
            self._prepared.add(name)

    def keep(
        self, request: Request, response: Response, *, overwrite: bool = False, ignored_fields: Sequence[str] = ()
    ) -> Response:
        """Store a reply. If another worker or run stored one first, that one is returned: it is what will replay."""
        if self.mode == "off":
            return response
        request = self._as_filed(request)
        name, released = request.name, request.released and self._as_filed(request.released)
        response = replace(response, facts={**response.facts, "run": self.run_id})
        if request.trial > 1:
            response = replace(response, facts={**response.facts, "follows": sorted(self._runs_to_follow(request))})
            overwrite = overwrite or ((self.root / name).exists() and not self.play(request))
        # An app may send back an id that it was just given. Its replay must then be given that id too.
        for each in possible_ids(f"{request.uri} {request.body}") if self._unwritten else ():
            if earlier := self._unwritten.pop(each, None):
                self._store(*earlier, overwrite=True)
        if (overwrite or not self.replays(name)) and (old := self._same_answer(request, response, ignored_fields)):
            self.reuse(name)
            if request.trial > 1 or self.mode == "all":
                Journal(self.run_id).note(name, codec.encode(*self._for_storing(request, response)), written=False)
            if not response.facts.get("stateful"):
                new_ids = possible_ids(_text(response)) - possible_ids(_text(old))
                self._unwritten |= dict.fromkeys(new_ids, (request, response))
            return replace(response, cassette=old.cassette)
        if not self._store(request, response, overwrite=overwrite):
            return self._play(request) or response
        if (self.mode == "all" or overwrite) and request.trial == 1 and released and released.name != name:
            with contextlib.suppress(OSError, CaseError):  # The old cassette would match every variant of the call.
                if self._load(released.name, released, released=True):
                    (self.root / released.name).unlink()
        return replace(response, cassette=name)

    def settle(self) -> None:
        """Finish the files of a run. Call it once, when all of its processes have ended."""
        Journal(self.run_id).settle(self.root, drop_older_trials=self.mode == "all")

    def reuse(self, name: str) -> None:
        """Let a file stand as this run's recording, because the call gave the same answer again."""
        self._written.add(name)

    def write(self, name: str, content: str | bytes, *, overwrite: bool = False) -> bool:
        """Write a file. Return False if one of that name was already there and is kept."""
        fresh = not self.replays(name)
        written = write_atomically(self.root / name, content, replace=fresh or overwrite)
        if fresh:
            self._written.add(name)
        return written

    def holds_any(self, folder: str) -> bool:
        with contextlib.suppress(OSError), os.scandir(self.root / folder) as entries:
            return any(entry.name.endswith(".json") for entry in entries)
        return False

    def recorded_models(self) -> list[str]:
        folders = (path.name for path in self.root.glob("[!_]*"))
        return sorted(folder for folder in folders if self.holds_any(folder))

    def miss(self, request: Request, needs: str | None = None) -> CaseError:
        """The error for a request that is not recorded and cannot be made. `needs` names a missing key."""
        if request.trial > 1 and self.play(replace(request, trial=1)):
            why = "This request was recorded, but not for so many trials since its first trial was last recorded."
        else:
            why = self._explanations.explain(request, dict(self._similar(request)))
        return self.unrecorded(why, needs)

    def unrecorded(self, why: str, needs: str | None) -> CaseError:
        remedy = f"To record it, set {needs} and run" if needs else "To record it, run"
        return CaseError(MISS, f"{why}\n{remedy}: {self.record_command}")

    def damaged(self, name: str, error: str) -> CaseError:
        remedy = f"Restore it from version control, or delete it and run: {self.record_command}"
        return CaseError(DAMAGED, f"{self.root / name} {error}. {remedy}")

    def _store(self, request: Request, response: Response, *, overwrite: bool) -> bool:
        content = codec.encode(*self._for_storing(request, response))
        written = self.write(request.name, content, overwrite=overwrite)
        if written and (request.trial > 1 or overwrite or self.mode == "all"):
            Journal(self.run_id).note(request.name, content, written=True)
        return written

    def _same_answer(self, request: Request, response: Response, ignored_fields: Sequence[str]) -> Response | None:
        """The recording on disk, if it can stand for this response."""

        def essence(each: Response) -> object:
            answer = answer_in(conceal_response(_text(each), self.secrets), from_service="stateful" in response.facts)
            return each.status, each.facts.get("cost") is None, without(answer, ignored_fields)

        try:
            old = self._load(request.name, request) if self.mode == "all" else self.play(request)
        except CaseError:  # A damaged cassette is replaced.
            return None
        # Recording with `all` is how the earliest cassettes, which have no details, come to be matched strictly.
        if not old or (self.mode == "all" and "details" not in old.facts):
            return None
        is_stale = request.trial > 1 and self._is_stale(request, old)
        return old if essence(old) == essence(response) and not is_stale else None

    def _as_filed(self, request: Request) -> Request:
        """The request under the name that its recording has, since a question may have had another id, or none."""
        if not request.owner:
            return request
        others = self._listing(request.folder).get(("call", slug(request.label), request.key, request.owner), ())
        nearest = min(
            others, key=lambda other: (other.trial != request.trial, other.case != request.case), default=None
        )
        return replace(request, case=nearest.case) if nearest else request

    def _is_stale(self, request: Request, recorded: Response | None) -> bool:
        """Whether a later trial predates the recording of its first trial, and so may come from an older model."""
        expected = self._runs_to_follow(request)
        if not recorded or not expected or recorded.facts.get("stateful"):
            return False
        return expected.isdisjoint([recorded.facts.get("run", ""), *recorded.facts.get("follows", ())])

    def _runs_to_follow(self, request: Request) -> set[str]:
        """The runs that recorded this call's first trial. Version 0.1.0 stored no run, which counts as ""."""
        # An app's later calls differ from trial to trial, so they go by the calls that came before them in the case.
        so_far = self._first_trial_runs.setdefault((request.owner, request.trial), set()) if request.owner else set()
        request = self._as_filed(replace(request, trial=1))
        first = self.play(request)
        if first is None and self.mode == "all":  # It may yet give the same answer, and so keep its file.
            with contextlib.suppress(CaseError):
                first = self._load(request.name, request)
        if first is None or first.facts.get("stateful"):
            return set(so_far)
        so_far.add(run := first.facts.get("run", ""))
        return {run}

    def _play(self, request: Request, *, released: bool = False) -> Response | None:
        name = self._as_filed(request).name
        response = self._load(name, request, released=released) if self.replays(name) else None
        if not response or HIDDEN.encode() not in response.body:
            return response
        body = self.secrets.reveal(response.body, request.body)
        if unknown := self._unknown_secret(request, response, body):
            raise CaseError(
                HIDDEN_VALUE,
                f"The response in {name} held the value of {unknown}, which was hidden as a secret. This run does not "
                "know that value, so it cannot replay the response as it was. Set the variable as it was when "
                "recorded. If it holds no secret, give it a name with no KEY, TOKEN or SECRET in it, "
                f"delete the cassette and run: {self.record_command}",
            )
        return replace(response, body=body)

    def _unknown_secret(self, request: Request, stored: Response, revealed: bytes) -> str | None:
        """The variable whose value the response needs and this run lacks, if there is one."""
        if "hidden" in stored.facts:
            known = self.secrets.real_marks()
            return next((name for mark, name in stored.facts["hidden"].items() if mark not in known), None)
        # Earlier releases did not note the variable. What a service handed out is meant to stay hidden.
        left = [] if stored.facts.get("stateful") else MARK.findall(revealed.decode(errors="replace"))
        return "a variable" if any(mark not in (request.body or "") for mark in left) else None

    def _load(self, name: str, request: Request, *, released: bool = False) -> Response | None:
        if (stored := self.read(name)) is None:
            return None
        try:
            body, response = codec.decode(stored, name)
        except ValueError as error:
            if any(b"\n=======" in each for each in (stored, self.read(first_trial(name)) or b"")):
                remedy = "To keep one side of every conflict, run: pytest-cricket prune --conflicts"
                raise CaseError(DAMAGED, f"{self.root / name} has a merge conflict. {remedy}") from error
            raise self.damaged(name, "is damaged") from error
        facts = response.facts
        if facts.get("format", codec.FORMAT) not in range(codec.FORMAT + 1):
            raise UsageError(f"{name} was recorded by a newer pytest-cricket. Upgrade to replay it.")
        if released and "details" in facts:
            return None
        differs = body != request.body and self._matched(body) != self._matched(request.body)
        if (differs and not facts.get("abridged")) or (response.status >= 400 and "details" not in facts):
            raise self.damaged(name, "is damaged")
        return response

    def _matched(self, body: str | None) -> str | None:
        """A request's body as it is matched, which is without the text of `ignore-text`."""
        return body and without_text(body, self.ignored_text)

    def _for_storing(self, request: Request, response: Response) -> tuple[Request, Response]:
        secrets = self.secrets
        body = request.body and secrets.conceal(request.body)
        if body and response.facts.get("stateful") and len(body) > _MAX_STORED_UPLOAD:
            body = f"{body[:_MAX_STORED_UPLOAD]}... #{digest(body)}"
        facts = response.facts if body == request.body else {**response.facts, "abridged": True}
        text = conceal_response(_text(response), secrets)
        if MARK.search(text):
            facts = {**facts, "hidden": secrets.hidden_variables(text, body or "")}
        response = replace(response, body=text.encode(errors="surrogateescape"), facts=facts)
        return replace(request, uri=secrets.scrub(request.uri), body=body), response

    def _recorded_for_other_cases(self, request: Request, any_trial: bool) -> Iterator[Request]:
        listing = self._listing(request.folder)
        for key in dict.fromkeys([request.key, (request.released or request).key]):
            others = listing.get(("key", key), ())
            # Trials must be independent, so a case never uses the reply of another of its own trials.
            if any_trial or not request.owner or all(other.owner != request.owner for other in others):
                for other in others[:_MAX_COMPARED]:
                    released = request.released and replace(request.released, owner=other.owner)
                    yield replace(request, owner=other.owner, trial=other.trial, released=released)

    def _similar(self, request: Request) -> Iterator[tuple[str, Request]]:
        listing, label = self._listing(request.folder), slug(request.label)
        for other in (listing.get(("case", label, request.owner)) or listing.get(("label", label), []))[:_MAX_COMPARED]:
            name = replace(request, key=other.key, owner=other.owner, trial=other.trial, case=other.case).name
            # Only a hint is lost. The damage is reported if the file is ever needed.
            with contextlib.suppress(UsageError, ValueError):
                yield name, codec.as_recorded(self.read(name) or b"", request)

    def _listing(self, folder: str) -> dict[tuple[str, ...], list[CassetteName]]:
        """An index of a folder's files by key, label, case and call, first trials first. It is built once."""
        with self._listing_lock, contextlib.suppress(OSError):
            if folder not in self._listings:
                listing = self._listings[folder] = {}
                names = filter(None, map(read_name, os.listdir(self.root / folder)))
                for named in sorted(names, key=lambda named: (named.trial, named)):
                    label, key, owner = named.label, named.key, named.owner
                    for by in (("key", key), ("label", label), ("case", label, owner), ("call", label, key, owner)):
                        listing.setdefault(by, []).append(named)
        return self._listings[folder]


def _text(response: Response) -> str:
    return response.body.decode(errors="surrogateescape")


def schema_order(body: object) -> tuple[str, ...]:
    """Details for `Request.stricter`: the order of each schema's properties, in which a model writes its fields."""
    lines: list[str] = []
    pending = [body]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            if isinstance(names := value.get("properties"), dict) and list(names) != sorted(names):
                lines.append(f"order of properties: {', '.join(names)}")
            pending += (value[name] for name in sorted(value))
        elif isinstance(value, list) and value and isinstance(value[0], dict | list):
            pending += value
    return tuple(lines)
