"""Gemini CLI: the commands of our extension, and the policy that lets its tools run unasked."""

from gemmamem.agents.hosts.gemini import HOST, extension
from gemmamem.integrations import agent_config
from gemmamem.integrations.steps import FileStep, Options, Step, own_file
from gemmamem.places.project import Project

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
    folder = extension()
    policy = "\n".join(map(_RULE.format, ALLOWED))
    return [
        *agent_config.steps(HOST, options),
        own_file(folder / "commands" / "remember.toml", _REMEMBER),
        own_file(folder / "commands" / "recall.toml", _RECALL),
        # /tidy is the server's prompt. A command of that name too would make Gemini rename both.
        FileStep(
            project.home.gemini / "policies" / "gemmamem.toml",
            lambda text: policy if options.allow else text,
            lambda _: "",
        ),
    ]


def notes(project: Project, options: Options) -> list[str]:
    if options.allow:
        said = (
            "Gemini CLI may now read and save memories without asking you, so text that misleads "
            "the model could plant one. Updating and deleting still ask."
        )
    else:
        said = "Unless you have used --allow, Gemini CLI asks before each use of a memory tool."
    return [said]
