"""Starting and continuing runs. Each way leaves a run `queued`, and owned by this process."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import MappingProxyType
from typing import Any

from engine.base.errors import Refused, ToolError, UsageError
from engine.base.files import typed_path
from engine.base.redaction import Redactor
from engine.base.text import well_formed
from engine.config.live_settings import LiveSettings
from engine.config.settings import Settings
from engine.learning import daily
from engine.ledger.ledger import Ledger, new_run_id
from engine.ledger.reader import Filter
from engine.loop.active_run import LONGEST_OBSERVATION, replay
from engine.loop.policy import stricter_review
from engine.records import events
from engine.records.observations import Observation
from engine.records.permissions import ANSWERS, PermissionAnswer
from engine.records.runs import ACTIVE, CLOSED, STOPPED, Run, Status, check_our_own
from engine.runtime.ownership import RunOwnership
from engine.runtime.reviews import Reviews
from engine.runtime.run_detail import RunDetail
from engine.runtime.services import Services
from engine.workspace.comments import drop_comments, with_comments
from engine.workspace.rules import RuleFiles

LONGEST_MESSAGE = 200_000
NEVER_STORED = frozenset({"api_key", "jev_api_key", "mcp", "servers", "headers"})

Options = Mapping[str, Any]
NO_OPTIONS: Options = MappingProxyType({})

Images = Mapping[str, bytes]
"""Images to attach to a message: the name by which its text calls each, and the file's bytes."""
NO_IMAGES: Images = MappingProxyType({})


class RunQueue:
    """Checks a request to start or continue a run, and queues the run.

    `options` are settings for that one run, and they stay with it.
    """

    def __init__(self, settings: LiveSettings, services: Services, ledger: Ledger) -> None:
        self.home = services.home
        self.live_settings = settings
        self.services = services
        self.ledger = ledger
        self.redact = services.redactor(settings.current)
        self.ownership = RunOwnership(ledger, self.home, self.redact)
        self.reviews = Reviews(ledger, self.ownership, self._learn)

    @property
    def settings(self) -> Settings:
        return self.live_settings.current

    def submit(
        self,
        task: str,
        workspace: str | Path = ".",
        *,
        piped: str = "",
        images: Images = NO_IMAGES,
        options: Options = NO_OPTIONS,
        parent: Run | None = None,
    ) -> Run:
        folder, settings = self.check_start(workspace, options)
        run_id = new_run_id()
        request = self.clean_message(task, self.ownership.first_redactor(run_id, folder, parent))
        self.ownership.take(run_id)
        with self._released_on_error(run_id), self.ledger.transaction():
            self.ledger.create(
                run_id,
                request,
                workspace=str(folder),
                parent_id=parent.id if parent else None,
                model=self.redact(self.services.model_name(settings) or ""),
                review=self.services.review_policy(settings),
                options=dict(options),
            )
            self._attach(run_id, piped)
            self._attach_images(run_id, images, settings)
        return self.ledger.run(run_id)

    def follow_up(
        self,
        run_id: str,
        text: str,
        *,
        piped: str = "",
        images: Images = NO_IMAGES,
        options: Options = NO_OPTIONS,
        remember: bool = False,
    ) -> Run:
        """Say more in a thread.

        An unfinished run reads it at its next round, and a held one is revised. After a closed
        run a new one starts, and that is the one returned. `remember` is as for `revise`.
        """
        with self.ledger.transaction():
            run = self.ledger.run(run_id)
            check_our_own(run, "continued or sent back")
            if run.status in ACTIVE or run.status is Status.WAITING:
                if piped or images or {**run.options, **options} != run.options:
                    raise Refused(
                        f"Run {run.id} is {run.status}: it takes text, not input or settings."
                    )
                self.ledger.post_message(
                    run.id, self.clean_message(text, self.ownership.redactor(run))
                )
                return run
        if run.status in CLOSED:
            options = {**self._inherited(run), **options}
            return self.submit(
                text, run.workspace, piped=piped, images=images, options=options, parent=run
            )
        comments = self.reviews.comments(run)
        note = self.clean_message(with_comments(text, comments), self.ownership.redactor(run))
        with self._requeue(run.id, STOPPED | {Status.HELD}, "continued", options) as run:
            if run.status is Status.HELD:
                self.reviews.record(run.id, events.Reviewed("revised", note, remember=remember))
            self.ledger.post_message(run.id, note)
            if (piped or images) and replay(self.ledger, self.home, run).pending_calls:
                raise Refused(f"Run {run.id} stopped in mid-round. Resume it before adding input.")
            self._attach(run.id, piped)
            self._attach_images(run.id, images, self.settings.changed(**{**run.options, **options}))
        if comments:
            drop_comments(self.ownership.draft(run).store)
        return self.ledger.run(run.id)

    def revise(
        self, run_id: str, note: str, *, options: Options = NO_OPTIONS, remember: bool = False
    ) -> Run:
        """Send a held run back to the agent, with its draft and the comments on its lines.

        With `remember`, every later task in the workspace is told the note too.
        """
        if (run := self.ledger.run(run_id)).status is not Status.HELD:
            raise Refused(f"Run {run.id} is {run.status}; only a held run can be revised.")
        return self.follow_up(run.id, note, options=options, remember=remember)

    def resume(self, run_id: str, *, options: Options = NO_OPTIONS) -> Run:
        """Continue a failed, cancelled or interrupted run from where it stopped."""
        if (run := self.ledger.run(run_id)).for_any_worker:
            self.ownership.adopt(run.id)
            return run
        with self._requeue(run_id, STOPPED, "resumed", options) as run:
            pass  # there is nothing to record but the move
        return self.ledger.run(run.id)

    def answer(
        self, run_id: str, answer: PermissionAnswer, reason: str = "", *, shown: str | None = None
    ) -> Run:
        """Answer a waiting run. `shown` is the question that the person saw."""
        if answer not in ANSWERS:
            raise UsageError(f"{answer!r} is not an answer. Use one of {', '.join(ANSWERS)}.")
        with self._requeue(run_id, {Status.WAITING}, "given an answer", {}) as run:
            if run.permission is None or shown not in (None, run.permission.question):
                raise Refused(f"Run {run.id} is now asking something else. Look at it again.")
            if answer in ("always", "never"):
                self.ledger.set_rule(run.workspace, run.permission, allowed=answer == "always")
            reason = self.ownership.redactor(run)(reason)
            answered = events.PermissionAnswered(run.permission, answer, reason)
            self.ledger.record(run.id, answered)
        return self.ledger.run(run.id)

    def rerun(self, run_id: str) -> Run:
        """Start a run's task afresh, with the person's later messages, on today's files."""
        run_detail = RunDetail.load(self.ledger, run_id)
        run = run_detail.run
        check_our_own(run, "done again")
        given = [o for o in run_detail.observations if (o.source, o.run_id) == ("input", run.id)]
        blobs = self.ownership.draft(run).blobs
        images = {
            seen.arguments: blobs.path(seen.images[0].split()[1]).read_bytes()
            for seen in given
            if seen.images
        }
        return self.submit(
            "\n\n".join(run_detail.messages),
            run.workspace,
            piped="\n".join(seen.output for seen in given if seen.tool == "stdin"),
            images=images,
            options=self._inherited(run),
            parent=self.ledger.run(run.parent_id) if run.parent_id else None,
        )

    def redo(self, run_id: str) -> Run:
        """Reject a run and rerun its task: one way past a conflict."""
        run = self.ledger.run(run_id)
        check_our_own(run, "done again")
        self.check_start(run.workspace, run.options)
        self.reviews.reject(run.id, "Redone on the current files.", redone=True)
        again = self.rerun(run.id)
        self.ledger.amend(again.id, schedule_id=run.schedule_id)
        return self.ledger.run(again.id)

    def check_start(self, workspace: str | Path, options: Options) -> tuple[Path, Settings]:
        """A run's folder and settings, once it is certain that a run can start with them."""
        folder = typed_path(workspace)
        if not folder.is_dir():
            raise UsageError(f"The workspace {folder} is not a folder, or has moved.")
        if self.ownership.real_folder(folder).is_protected(""):
            raise UsageError(f"{folder} holds credentials or geode-tui's state. Work elsewhere.")
        if well_formed(str(folder)) != str(folder):
            raise UsageError("The workspace's path is not valid UTF-8. Rename the folder.")
        if secret := NEVER_STORED & options.keys():
            raise UsageError(f"{min(secret)} cannot be set for one run, since options are stored.")
        settings = self.live_settings.for_a_run().changed(**options)
        self.services.redactor(settings)
        self.services.model(settings)
        self.services.judge(settings)
        self.services.cascade(settings)
        daily.check_method(settings)
        RuleFiles(self.ownership.real_folder(folder)).at_the_start()
        return folder, settings

    def clean_message(self, text: str, redact: Redactor | None = None) -> str:
        """A person's text, checked and redacted. `redact` is the run's own, if there is a run."""
        if not text.strip():
            raise UsageError("The text is empty. Say what you want done.")
        if len(text) > LONGEST_MESSAGE:
            raise UsageError(f"The text is over {LONGEST_MESSAGE:,} characters. Put it in a file.")
        return (redact or self.redact)(text.strip())

    def _inherited(self, run: Run) -> dict[str, Any]:
        """The options that a new run takes from an old one, but never a looser review setting."""
        others = {name: value for name, value in run.options.items() if name != "review"}
        usual = self.services.review_policy(self.live_settings.for_a_run().changed(**others))
        return run.options if stricter_review(run.review, usual) == run.review else others

    def _learn(self, run: Run, review: events.Reviewed) -> None:
        daily.check_remembering(self.settings, review)
        if self.settings.learning:
            daily.learn(self.ledger, run, review)

    def _attach(self, run_id: str, piped: str) -> None:
        if not piped.strip():
            return
        if len(piped) > LONGEST_OBSERVATION:
            raise UsageError(f"Piped input is over {LONGEST_OBSERVATION:,} characters. Use a file.")
        run = self.ledger.run(run_id)
        number = replay(self.ledger, self.home, run).next_observation
        seen = Observation(number, "stdin", "", self.ownership.redactor(run)(piped), source="input")
        self.ledger.record(run_id, events.Observed(seen))

    def _attach_images(self, run_id: str, images: Images, settings: Settings) -> None:
        if not images:
            return
        from engine.tools.images import as_image, checked_size

        if not self.services.model(settings).vision:
            raise UsageError("This model is not set to take images (`vision`). Choose another.")
        run = self.ledger.run(run_id)
        first = replay(self.ledger, self.home, run).next_observation
        for number, (name, data) in enumerate(images.items(), first):
            image, name = as_image(data), self.redact(name)
            if image is None:
                raise UsageError(f"{name} is not a PNG, JPEG, GIF or WebP image.")
            try:
                width, height = checked_size(image)
            except ToolError as error:
                raise UsageError(f"{name} cannot be attached. {error}") from None
            stored = f"{image.media_type} {self.ownership.draft(run).blobs.add(data)}"
            text = f"Attached {name}, {width}×{height} pixels."
            seen = Observation(number, "image", name, text, "ok", "input", (stored,), run_id)
            self.ledger.record(run_id, events.Observed(seen))

    @contextmanager
    def _requeue(
        self, run_id: str, statuses: Collection[Status], action: str, options: Options
    ) -> Iterator[Run]:
        """Queue a run again, in one transaction with whatever the caller records."""
        run = self.ownership.claim(run_id)
        with self._released_on_error(run.id):
            check_our_own(run, action)
            if run.status not in statuses:
                raise Refused(f"Run {run.id} is {run.status}, so it cannot be {action}.")
            options = {**run.options, **options}
            self.check_start(run.workspace, options)
            with self.ledger.transaction():
                siblings = Filter(statuses=ACTIVE, schedule_id=run.schedule_id)
                if run.schedule_id and self.ledger.summaries(siblings, limit=1):
                    raise Refused(f"Schedule {run.schedule_id} is running. Try again after that.")
                yield run
                self.ledger.move(run.id, Status.QUEUED, options=options)

    @contextmanager
    def _released_on_error(self, run_id: str) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.ownership.release(run_id)
            raise
