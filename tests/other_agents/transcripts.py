"""Writes transcripts in each format, from one list of steps.

A text is the user's at the start and after `NEXT_TURN`, and otherwise the agent's.
"""

import json
from dataclasses import dataclass
from difflib import unified_diff

NEXT_TURN, SENT_BACK = object(), object()


@dataclass
class Ran:
    command: str
    output: str = ""
    code: int = 0


@dataclass
class Wrote:
    path: str
    before: str | None
    after: str

    def hunk(self):
        before, after = (self.before or "").splitlines(), self.after.splitlines()
        return list(unified_diff(before, after, lineterm="", n=99))[3:]


FAILING = Ran("pytest -q", "FAILED test_calc.py::test_add\n1 failed in 0.01s", 1)
PASSING = Ran("pytest -q", "1 passed in 0.01s")
FIX = Wrote("calc.py", "def add(a, b):\n    return a - b\n", "def add(a, b):\n    return a + b\n")


def lines(rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def _spoken(steps):
    """Each step with an id, and whether the user says it."""
    for number, step in enumerate(steps):
        yield f"call{number}", step, number == 0 or steps[number - 1] is NEXT_TURN


def claude(*steps, folder=""):
    def row(kind, content, **more):
        return {"type": kind, "message": {"role": kind, "content": content}, "cwd": folder, **more}

    def use(call_id, name, arguments, output, failed=False, details=None):
        call = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": call_id, "content": output}
        result |= {"is_error": failed}
        return [row("assistant", [call]), row("user", [result], toolUseResult=details)]

    rows = [{"type": "queue-operation"}]
    for call_id, step, is_users in _spoken(steps):
        match step:
            case dict():
                rows.append(step)
            case str() if is_users:
                rows += [row("user", step), {"type": "attachment", "attachment": {"type": "date"}}]
            case str():
                rows.append(row("assistant", [{"type": "text", "text": step}]))
            case Ran(command, output, code):
                output = f"Exit code {code}\n{output}" if code else output
                rows += use(call_id, "Bash", {"command": command}, output, bool(code))
            case Wrote(path, before, after):
                path = f"{folder}/{path}" if folder else path
                details = {
                    "type": "create" if before is None else "update",
                    "filePath": path,
                    "content": after,
                    "originalFile": before,
                    "structuredPatch": [{"lines": step.hunk()}] if before else [],
                }
                arguments = {"file_path": path, "content": after}
                rows += use(call_id, "Write", arguments, "Written.", details=details)
            case _ if step is SENT_BACK:
                rows.append(row("user", "Stop hook feedback:\nMend it.", isMeta=True))
    return lines(rows)


def item(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def codex(*steps, folder=""):
    def message(role, text):
        return item("message", role=role, content=[{"type": "input_text", "text": text}])

    rows = []
    for call_id, step, is_users in _spoken(steps):
        match step:
            case dict():
                rows.append(step)
            case str() if is_users:
                rows += [
                    {"type": "event_msg", "payload": {"type": "task_started"}},
                    message("developer", "A note from the program."),
                    message("user", "<environment_context>\nbash\n</environment_context>"),
                    {"type": "turn_context", "payload": {"cwd": folder}},
                    message("user", step),
                ]
            case str():
                rows.append(message("assistant", step))
            case Ran(command, output, code):
                arguments = json.dumps({"cmd": command})
                header = f"Chunk ID: a\nWall time: 0 seconds\nProcess exited with code {code}\n"
                rows += [
                    item(
                        "function_call", call_id=call_id, name="exec_command", arguments=arguments
                    ),
                    item(
                        "function_call_output", call_id=call_id, output=f"{header}Output:\n{output}"
                    ),
                ]
            case Wrote(path, before):
                start = f"Add File: {path}" if before is None else f"Update File: {path}\n@@"
                patch = "\n".join(
                    ["*** Begin Patch", f"*** {start}", *step.hunk(), "*** End Patch"]
                )
                output = f"Success. Updated the following files:\nM {path}\n"
                rows += [
                    item("custom_tool_call", call_id=call_id, name="apply_patch", input=patch),
                    item("custom_tool_call_output", call_id=call_id, output=output),
                ]
            case _ if step is SENT_BACK:
                rows.append(message("user", '<hook_prompt id="1">Mend it.</hook_prompt>'))
    return lines(rows)


def chat(*steps):
    messages = [{"role": "system", "content": "Never touch the tests."}]
    for call_id, step, is_users in _spoken(steps):
        if isinstance(step, str):
            messages.append({"role": "user" if is_users else "assistant", "content": step})
        elif isinstance(step, Ran):
            function = {"name": "bash", "arguments": json.dumps({"command": step.command})}
            output = f"{step.output}\nExit code {step.code}"
            messages += [
                {"role": "assistant", "tool_calls": [{"id": call_id, "function": function}]},
                {"role": "tool", "tool_call_id": call_id, "content": output},
            ]
    return messages
