from engine.adapters.connections import open_decision_transport
from engine.adapters.resources import SharedResources
from engine.config.keys import Keys
from engine.config.providers import find_provider
from engine.config.settings import Settings
from engine.records.model import (
    AssistantMessage,
    Image,
    ModelRequest,
    ToolMessage,
    ToolSpec,
    UserMessage,
)

KEY = "sk-test-0123456789abcdef"
PATH_ONLY = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
READ_FILE = ToolSpec("read_file", "Read a file.", PATH_ONLY)
TASK = UserMessage("Read a.txt.")
PICTURE = Image("image/png", b"png")
PICTURE_URL = "data:image/png;base64,cG5n"


async def ask(model, *messages, system="Be brief.", tools=(READ_FILE,), schema=None, seen=None):
    await model.prepare()
    request = ModelRequest(system, messages or [TASK], tools, schema)
    return await model.complete(request, ([] if seen is None else seen).append)


def round_of(reply, result="hello"):
    """The messages that a reply and its calls' results add to the history."""
    results = [ToolMessage(call.id, result) for call in reply.calls]
    return [AssistantMessage(reply.text, reply.calls, reply.reasoning), *results]


def called(reply):
    return [(call.name, call.arguments) for call in reply.calls]


def open_transport(home, provider, **values):
    return open_decision_transport(
        find_provider(provider), Settings(**values), Keys(home), home, SharedResources()
    )
