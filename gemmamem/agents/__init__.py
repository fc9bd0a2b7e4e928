"""What runs inside coding agents: their hooks and the MCP server."""

#: Each has a module in `hosts`. The names stand here so that other commands load none of those.
AGENTS = ("gemini", "claude", "codex", "qwen", "copilot", "opencode", "cursor")
