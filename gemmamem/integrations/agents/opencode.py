"""Installs gemmamem in OpenCode, with the plugin by which it calls our hook."""

from gemmamem.hosts.opencode import HOST
from gemmamem.integrations.agents import config
from gemmamem.integrations.command_lines import program, quoted_words
from gemmamem.integrations.steps import Options, Step, plugin_step
from gemmamem.project.project import Project

_PLUGIN = """\
// Written by `gemmamem install opencode`, which overwrites any change.
import { execFile } from "node:child_process"
import { existsSync } from "node:fs"
import { homedir } from "node:os"
import { delimiter, isAbsolute, join, sep } from "node:path"

const COMMAND = [WORDS]

export const Gemmamem = async ({ client, directory, worktree }) => {
  // This file may be shared with a machine that has gemmamem elsewhere, outside the project.
  const folders = [directory, worktree].filter((folder) => folder !== homedir())
  const onPath = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "gemmamem"))
    .filter((path) => isAbsolute(path) && !folders.some((folder) => path.startsWith(folder + sep)))
    .find((path) => existsSync(path))
  const [program, ...words] =
    existsSync(COMMAND[0]) || !onPath ? COMMAND : [onPath, ...COMMAND.slice(-2)]

  // A hook that fails gives nothing, and never holds up a prompt.
  const ask = (event) =>
    new Promise((resolve) => {
      const child = execFile(program, words, { timeout: 10000 }, (_, output) =>
        resolve(output),
      )
      child.stdin.on("error", () => {})
      child.stdin.end(JSON.stringify({ ...event, cwd: directory }))
    })
      .then((output) => {
        const reply = JSON.parse(output)
        if (reply.systemMessage) {
          const body = { message: reply.systemMessage, variant: "warning" }
          client.tui.showToast({ body }).catch(() => {})
        }
        return reply.hookSpecificOutput?.additionalContext
      })
      .catch(() => undefined)

  // The opening is no part of the chat's history, so each request gets it anew.
  const openings = new Map()
  const opening = (id) => {
    if (!openings.has(id)) openings.set(id, start(id, "resume"))
    return openings.get(id)
  }
  const start = async (id, source) =>
    ask({ hook_event_name: "SessionStart", session_id: id, source, forked_from: await parent(id) })

  // A fork has copies of what we added to its parent, and each names the chat that it was for.
  const parent = (id) =>
    client.session
      .messages({ path: { id } })
      .then(({ data }) => data.flatMap((message) => message.parts))
      .then((parts) => parts.map((part) => (part.metadata ?? part.state?.metadata)?.gemmamem))
      .then((ids) => ids.findLast(Boolean))
      .catch(() => undefined)

  return {
    event: async ({ event }) => {
      const id = event.properties?.sessionID
      if (event.type === "session.compacted") openings.set(id, start(id, "compact"))
    },
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      const text = await opening(sessionID)
      if (text) output.system.push(text)
    },
    "chat.message": async ({ sessionID }, output) => {
      const typed = output.parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\\n")
      await opening(sessionID)
      const text = await ask({ hook_event_name: "UserPromptSubmit", session_id: sessionID, prompt })
      if (text) {
        const messageID = output.message.id
        const id = `prt_${messageID.slice(4)}_gemmamem`
        const part = { id, sessionID, messageID, type: "text", text, synthetic: true }
        output.parts.push({ ...part, metadata: { gemmamem: sessionID } })
      }
    },
    "tool.execute.after": async ({ tool, sessionID, args }, output) => {
      const text = await ask({
        hook_event_name: "PostToolUse",
        session_id: sessionID,
        tool_name: tool,
        tool_input: args,
        tool_response: output?.output ?? output?.content,
      })
      if (text && typeof output?.output === "string") {
        output.output += `\\n\\n${text}`
        output.metadata = { ...output.metadata, gemmamem: sessionID }
      } else if (text) {
        output?.content?.push({ type: "text", text }) // The result of an MCP tool.
      }
    },
  }
}
"""


def steps(project: Project, options: Options) -> list[Step]:
    words = ", ".join(quoted_words([*program(), "hook", HOST.name]))
    return [
        config.server_step(HOST),
        plugin_step(HOST.hooks.file(), _PLUGIN.replace("WORDS", words)),
        config.skill_step(HOST),
    ]
