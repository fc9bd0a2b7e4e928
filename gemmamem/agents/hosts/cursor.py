"""Describes Cursor.

It may run Claude Code's hooks, so hooks of its own could give it everything twice.
"""

from pathlib import Path

from gemmamem.agents.hosts.description import Host, Server, files_in

HOST = Host(
    name="cursor",
    title="Cursor",
    program="cursor",
    folder=lambda: Path.home() / ".cursor",
    server=Server(lambda: Path.home() / ".cursor" / "mcp.json"),
    hooks=None,
    own_files=lambda project: [folder / "AGENTS.md" for folder in project.folders_from_root()],
    rule_files=lambda project: [
        project.root / ".cursorrules",
        *files_in(project.root / ".cursor/rules", ending=".mdc"),
    ],
    has_skills=False,
)
