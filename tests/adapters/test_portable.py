from copy import deepcopy

from engine.adapters.portable import portable_request
from engine.records.model import ModelRequest, ToolSpec
from engine.tools.builtin import BUILTIN_TOOLS


def as_sent(*tools):
    return portable_request(ModelRequest("", [], tools), vision=True).tools


def test_the_built_in_tools_need_no_change():
    specs = [tool.spec for tool in BUILTIN_TOOLS]
    assert as_sent(*specs) == specs


def test_alternatives_at_the_top_of_a_schema_become_arguments_and_words():
    text, by_path, by_url = {"type": "string"}, {"const": "path"}, {"const": "url"}
    schema = {
        "properties": {"note": text},
        "oneOf": [
            {"properties": {"by": by_path, "path": text}, "required": ["path"]},
            {"properties": {"by": by_url, "url": text}, "required": ["url"]},
        ],
    }
    given = deepcopy(schema)
    [sent] = as_sent(ToolSpec("attach", "Attach a file.", schema))
    arguments = {"note": text, "path": text, "url": text, "by": {"anyOf": [by_path, by_url]}}
    assert sent.parameters == {"type": "object", "properties": arguments}
    assert '"required": ["url"]' in sent.description and schema == given


def test_every_array_has_items():
    rows = {"anyOf": [{"type": "array", "items": {"type": "array"}}]}
    [sent] = as_sent(ToolSpec("table", "", {"type": "object", "properties": {"rows": rows}}))
    assert sent.parameters["properties"]["rows"]["anyOf"][0]["items"]["items"] == {}
