import click


@click.command()
@click.option("--trial", is_flag=True, hidden=True)
def mcp(trial: bool) -> None:
    """Serve the memories to an agent, by MCP over stdio.

    `gemmamem init` sets this up for the agents that it knows. Any other client needs the command
    below, started in the project's folder.

    \b
      gemmamem mcp
    """
    from gemmamem.agents.mcp_server import serve

    serve(trial=trial)
