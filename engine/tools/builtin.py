"""The tools that a run has unless the caller brings others."""

from engine.tools.arithmetic import calculate
from engine.tools.decide.tool import DECIDE_TRAITS
from engine.tools.files import delete_file, edit_file, keep_ignored, move_file, write_file
from engine.tools.finding import list_files, search_files
from engine.tools.git import git_commit, git_log, restore_file
from engine.tools.reading import read_file
from engine.tools.recall import read_observation
from engine.tools.shell import run_shell
from engine.tools.traits import Traits
from engine.tools.web import fetch_url, web_search

FILE_TOOLS = (read_file, list_files, search_files, write_file, edit_file, move_file, delete_file)
GIT_TOOLS = (git_commit, git_log, restore_file)
BUILTIN_TOOLS = (*FILE_TOOLS, *GIT_TOOLS, calculate, run_shell, keep_ignored, web_search, fetch_url)

BUILTIN_TRAITS: dict[str, Traits] = {
    tool.spec.name: tool.traits for tool in (*BUILTIN_TOOLS, read_observation)
} | {"decide": DECIDE_TRAITS}
"""For reading a stored run, whose record names its tools but does not hold their traits."""
