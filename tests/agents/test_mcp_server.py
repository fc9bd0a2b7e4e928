import asyncio
import json
import os
import subprocess

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation, ListRootsResult, Root

from gemmamem.markdown.entry import fact_id
from tests.support import PROGRAM, TOKEN, read, section, texts, write


def with_client(script, arguments=("mcp",), **options):
    async def main():
        server = StdioServerParameters(command=PROGRAM, args=[*arguments], env=dict(os.environ))
        async with Client(server, **options) as client:

            async def call(tool, *, fails=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error == fails, result.content
                return result.content[0].text

            await script(client, call)

    asyncio.run(main())


def test_the_sdk_client_drives_every_tool(space, repo):
    async def script(client, call):
        tools = (await client.list_tools()).tools
        size = sum(len(t.model_dump_json(by_alias=True, exclude_none=True)) for t in tools)
        assert size + len(client.instructions) < 7000
        assert "mcp_gemmamem_save_memory" in client.instructions
        destructive = {tool.name for tool in tools if tool.annotations.destructive_hint}
        assert destructive == {"update_memory", "remove_memory", "delete_memory"}

        write("GEMINI.md", section("Use npm"))
        reply = await call("save_memory", fact="Use pnpm, not npm", scope="project")
        assert str(repo / "GEMINI.md") in reply and fact_id("Use npm") in reply
        assert "Use npm" in await call("delete_memory", id=fact_id("Use npm"))
        await call("delete_memory", id=fact_id("Use npm"), fails=True)
        await call("update_memory", id=fact_id("Use pnpm, not npm"), fact="Use bun")
        assert "Use bun" in await call("recall_memories", query="bun")
        write("api/GEMINI.md", "By hand")
        assert "By hand" in await call("get_context", path="api")
        assert "project" in await call("get_context", path="..", fails=True)
        refusal = await call("save_memory", fact=TOKEN, fails=True)
        assert TOKEN not in refusal and "allow" not in refusal

        await asyncio.gather(*(call("save_memory", fact=f"fact {n}") for n in range(25)))
        page = json.loads(await call("list_memories", limit=10, offset=20))
        assert (page["total"], len(page["memories"])) == (26, 6)

    with_client(script)
    assert set(texts(space.memories())) == {"Use bun", *(f"fact {n}" for n in range(25))}


def test_a_target_must_lie_in_the_project_or_a_root(repo, tmp_path, global_file):
    inside, rooted, foreign = (write(tmp_path / f / "GEMINI.md") for f in (repo, "a root", "other"))

    async def roots(_):
        return ListRootsResult(roots=[Root(uri=rooted.parent.as_uri())])

    async def script(client, call):
        for target in (inside, rooted, global_file):
            await call("save_memory", fact="x", target=str(target))
            assert "- x" in read(target)
        await call("save_memory", fact="mine", target=str(inside), scope="private", fails=True)
        assert "roots" in await call("save_memory", fact="x", target=str(foreign), fails=True)
        assert "absolute" in await call("save_memory", fact="x", target="GEMINI.md", fails=True)

    with_client(script, list_roots_callback=roots)
    assert read(foreign) == ""


def test_what_a_client_changes_is_in_history_under_its_name_and_can_be_undone(space):
    write("GEMINI.md", section("Use npm", f"Signs in with {TOKEN}"))
    write(".gemini/GEMINI.md", section("twice"))

    async def script(client, call):
        await call("save_memory", fact="twice", scope="project")
        assert "Use npm" in await call("remove_memory", id=fact_id("Use npm"))
        refusal = await call("remove_memory", id=fact_id("twice"), fails=True)
        assert "file argument" in refusal and "--in" not in refusal
        secret = fact_id(f"Signs in with {TOKEN}")
        assert "delete_memory" in await call("remove_memory", id=secret, fails=True)

    with_client(script, client_info=Implementation(name="some-host", version="1"))
    changes = [(change.actor, change.action) for change in space.history(actor="agent")]
    assert changes == [("agent:some-host", "remove"), ("agent:some-host", "add")]
    space.undo()
    assert texts(space.memories())[0] == "Use npm"


def test_no_tool_hands_over_a_typed_credential(repo):
    write("GEMINI.md", section(fact := f"The mirror job signs in with {TOKEN}"))

    async def script(client, call):
        replies = [
            await call("recall_memories", query="mirror"),
            await call("list_memories"),
            await call("get_context"),
            await call("save_memory", fact="The mirror job signs in with a key"),
            await call("remove_memory", id="mirror", fails=True),
            await call("update_memory", id=fact_id(fact), pinned=True),
            await call("delete_memory", id=fact_id(fact)),
        ]
        assert all("[redacted]" in reply and TOKEN not in reply for reply in replies), replies
        assert "GEMINI.md:2 holds" in replies[0]

    with_client(script)


def test_the_suggested_call_names_the_file_where_an_id_is_in_two(space, global_file):
    old = [space.add("Deploys go out on Fridays", scope=s).memory for s in ("global", "project")]

    async def script(client, call):
        reply = await call("save_memory", fact="Deploys go out on Mondays")
        assert f'remove_memory(id="{old[0].id}", file={json.dumps(str(global_file))})' in reply
        await call("remove_memory", id=old[0].id, file=str(global_file))

    with_client(script)


def test_a_model_can_settle_move_and_archive_and_gets_the_tidy_job(space):
    old = space.add("Deploys go out on Fridays").memory

    async def script(client, call):
        reply = await call("save_memory", fact="Deploys go out on Mondays", expires="2999-01-01")
        assert f'remove_memory(id="{old.id}")' in reply and old.created in reply
        prompt = (await client.get_prompt("tidy")).messages[0].content.text
        assert prompt == await call("plan_tidy") == space.tidy_prompt()
        await call("update_memory", id=old.id, scope="private", archived=True, cues=["release day"])
        assert "no cues" in await call("save_memory", fact="Seldom", on_demand=True)

    with_client(script)
    [moved] = space.recall("release")
    assert (moved.id, moved.scope, moved.archived) == (old.id, "private", True)
    assert space.memories()[0].expires == "2999-01-01"


@pytest.mark.parametrize("waits", [True, False])
def test_a_client_that_gave_up_on_discovery_may_still_shake_hands(space, waits):
    client = {"name": "impatient", "version": "1"}
    facts = {"protocolVersion": "2026-07-28", "clientInfo": client, "clientCapabilities": {}}
    envelope = {f"io.modelcontextprotocol/{key}": value for key, value in facts.items()}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([PROGRAM, "mcp"], text=True, **pipes) as server:

        def send(method, params, **id):
            message = {"jsonrpc": "2.0", "method": method, "params": params, **id}
            print(json.dumps(message), file=server.stdin, flush=True)

        def answer(id):
            return next(m for m in map(json.loads, server.stdout) if m["id"] == id)["result"]

        send("server/discover", {"_meta": envelope}, id=1)
        if waits:
            assert "2026-07-28" in answer(1)["supportedVersions"]
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        send("initialize", hello, id=2)
        assert answer(2)["protocolVersion"] == "2025-11-25"
        send("notifications/initialized", {})
        send("tools/call", {"name": "save_memory", "arguments": {"fact": "Likes tea"}}, id=3)
        assert "Saved" in answer(3)["content"][0]["text"]
    assert server.returncode == 0
    assert [change.actor for change in space.history()] == ["agent:impatient"]


def test_a_fact_about_a_folder_is_saved_there_and_found_from_the_root(space):
    write("GEMINI.md", section("Of the root"))
    write("packages/core/src/a.ts")

    async def script(client, call):
        async def save(fact, **arguments):
            return await call("save_memory", fact=fact, **arguments)

        await save("Core is built with tsup", scope="directory", path="packages/core")
        await save("Snapshots are reviewed", path="packages/core/src/a.ts", when=["*.snap"])
        assert "give when" in await save("Mine", scope="private", path="packages/core")
        assert "needs path" in await save("Lost", scope="directory", fails=True)
        assert "In `packages/core/`: Core is" in await call("recall_memories", query="tsup")
        await call("update_memory", id="Core is built with tsup", when=["$ tsup"])
        page = json.loads(await call("list_memories", scope="directory"))
        assert [memory["when"] for memory in page["memories"]] == [["$ tsup"], ["*.snap"]]
        further = await call("get_context", path="packages/core", only_new=True)
        assert "tsup" in further and "Of the root" not in further
        await call("update_memory", id="Core is built with tsup", scope="project", when=["tests/"])

    with_client(script)
    assert space.memory("Core is built with tsup").when == ("tests/",)
    assert "Snapshots" in read("packages/core/GEMINI.md")
    assert texts(space.memories(scope="private")) == ["Mine"]


def test_a_list_of_removals_is_one_change(space):
    space.add_many(["one", "two", "three"])

    async def script(client, call):
        await call("remove_memory", id=["one", "no such text"], fails=True)
        assert (await call("remove_memory", id=["one", fact_id("two")])).count("undo") == 1

    with_client(script)
    assert texts(space.memories()) == ["three"]
    space.undo()
    assert texts(space.memories()) == ["one", "two", "three"]


def test_a_wrong_argument_gets_one_plain_sentence(repo):
    async def script(client, call):
        said = [
            await call("save_memory", text="x", fails=True),
            await call("save_memory", fact="x", scope="team", fails=True),
            await call("save_memory", fact="x", when=7, fails=True),
            await call("recall_memories", query="x", limit=0, fails=True),
            await call("remove_memory", id={}, fails=True),
            await call("save_memory", fact="x", paths=["api"], fails=True),
        ]
        assert said == [
            "save_memory needs the argument fact.",
            "scope must be one of global, project, private, directory, nearest.",
            "when must be a list of texts.",
            "limit must be a whole number from 1 to 50.",
            "id must be text or a list of texts.",
            "save_memory has no argument paths; use path.",
        ]

    with_client(script)


@pytest.mark.parametrize("told_by", ["argument", "variable", "root", None])
def test_in_cursor_the_home_is_never_taken_for_the_project(told_by, cli, repo, home, monkeypatch):
    cli("install", "cursor")
    arguments = json.loads(read(home / ".cursor/mcp.json"))["mcpServers"]["gemmamem"]["args"]
    if told_by == "argument":
        arguments = [word.replace("${workspaceFolder}", str(repo)) for word in arguments]
    if told_by == "variable":
        monkeypatch.setenv("WORKSPACE_FOLDER_PATHS", str(repo))
    monkeypatch.chdir(home)

    async def roots(_):
        return ListRootsResult(roots=[Root(uri=repo.as_uri())] if told_by == "root" else [])

    async def script(client, call):
        await call("save_memory", fact="The team's", scope="project", fails=not told_by)
        await call("save_memory", fact="Mine", scope="global")

    with_client(script, arguments, list_roots_callback=roots)
    assert (repo / "GEMINI.md").exists() == bool(told_by) and not (home / "GEMINI.md").exists()
