"""Installs Gemini CLI's extension, its commands, and the policy that lets tools run unasked."""

from pathlib import Path

from gemmamem.hosts.gemini import HOST, extension_folder
from gemmamem.integrations.agents import config
from gemmamem.integrations.steps import FileStep, Options, Receipt, Step, whole_file_step
from gemmamem.project.project import Project

ALLOWED = ("save_memory", "recall_memories", "list_memories", "get_context", "plan_tidy")

# The commands go through the tools: a shell command would need a permission of its own.
_REMEMBER = '''\
description = "Save a fact to long-term memory"
prompt = """
Save this with the mcp_gemmamem_save_memory tool, in the scope that fits, and say where it went:
{{args}}
"""
'''
_RECALL = '''\
description = "Search long-term memory"
prompt = """
Search for this with the mcp_gemmamem_recall_memories tool, and show what it finds:
{{args}}
If that is empty, use mcp_gemmamem_list_memories.
"""
'''
_RULE = '[[rule]]\nmcpName = "gemmamem"\ntoolName = "{}"\ndecision = "allow"\npriority = 100\n'


def steps(project: Project, options: Options) -> list[Step]:
    folder = extension_folder()
    rules = "\n".join(map(_RULE.format, ALLOWED))
    policy = whole_file_step(
        project.home.gemini / "policies" / "gemmamem.toml", rules, _is_our_policy
    )
    return [
        *config.steps(HOST, options),
        _command_step(folder / "commands" / "remember.toml", _REMEMBER),
        _command_step(folder / "commands" / "recall.toml", _RECALL),
        # /tidy is the server's prompt. A command of that name too would make Gemini rename both.
        policy if options.allow else policy._replace(add=lambda text: text),
    ]


def _command_step(path: Path, content: str) -> FileStep:
    """Return the step that writes one slash command.

    Our command is known by its description, since the user may have tuned its prompt.
    """
    description = content.partition("\n")[0]
    return whole_file_step(path, content, lambda text, _: description in text)


def _is_our_policy(text: str, receipt: Receipt) -> bool:
    """Tell whether an `install` wrote the policy.

    Unless the receipt says what the user had, a policy with any rule of theirs is theirs.
    """
    rest = text
    for tool in ALLOWED:
        rest = rest.replace(_RULE.format(tool), "")
    return rest != text and (receipt.is_complete or not rest.strip())


def notes(project: Project, options: Options) -> list[str]:
    if options.allow:
        said = (
            "Gemini CLI may now read and save memories without asking you, so text that misleads "
            "the model could plant one. Updating and deleting still ask."
        )
    else:
        said = "Unless you have used --allow, Gemini CLI asks before each use of a memory tool."
    return [said]
