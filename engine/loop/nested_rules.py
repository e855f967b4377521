"""Gives the agent and the judge the rules of each folder that the work has reached."""

from engine.base.text import byte_size
from engine.loop.active_run import ActiveRun
from engine.loop.named_paths import named_paths
from engine.records.events import Noted, RulesFound
from engine.workspace.paths import parents
from engine.workspace.rules import LARGEST_RULES, RuleFiles


class NestedRules:
    """Watches a run for folders below the workspace that have rules of their own.

    It goes by the thread's record and the draft, so a resumed run misses none.
    """

    def __init__(self, active: ActiveRun) -> None:
        self._active = active
        self._files = RuleFiles(active.draft)
        self._folders: dict[str, bool] = {}
        """Each folder that was looked at, and whether its rules count."""
        self._observations_checked = 0
        self._revision_checked: int | None = None

    async def record_new(self) -> None:
        active = self._active
        known = active.transcript.nested_rules
        rules = self._files.below(self._new_folders())
        for file, raw_text in rules.texts.items():
            found = RulesFound(active.redact(file), active.redact(raw_text))
            others = sum(len(text) for name, text in known.items() if name != found.file)
            if others + len(found.text) > LARGEST_RULES:
                limit = byte_size(LARGEST_RULES)
                rules.problems.append(f"Rules were left out: {file} would bring them over {limit}.")
            elif known.get(found.file) != found.text:
                await active.record(found)
        for problem in rules.problems:
            await active.record(Noted(active.redact(problem)))

    def _new_folders(self) -> list[str]:
        """Outermost first. An ignored folder, such as `node_modules`, has others' rules."""
        draft, new = self._active.draft, []
        for path in self._new_paths():
            for folder in parents(f"{path}/*"):
                if folder and folder not in self._folders:
                    self._folders[folder] = not draft.ignore_rules.ignores(folder, is_folder=True)
                    new += [folder] * self._folders[folder]
                if not self._folders.get(folder):
                    break
        return new

    def _new_paths(self) -> list[str]:
        active, paths = self._active, []
        for seen in active.transcript.observations[self._observations_checked :]:
            paths += named_paths(active, seen.tool, seen.arguments)
        self._observations_checked = len(active.transcript.observations)
        if active.draft.revision != self._revision_checked:  # which covers what commands change
            self._revision_checked = active.draft.revision
            paths += active.draft.changes
        draft = active.draft
        return [path if draft.kind(path) == "folder" else path.rpartition("/")[0] for path in paths]
