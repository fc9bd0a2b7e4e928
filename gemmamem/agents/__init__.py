"""What runs inside coding agents: their hooks and the MCP server."""
