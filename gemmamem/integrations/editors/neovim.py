"""A Neovim plugin that refreshes the live document after a save."""

import os
from pathlib import Path

from gemmamem.agents.hosts.description import config_home
from gemmamem.integrations.command_lines import program, quoted_words
from gemmamem.integrations.steps import Options, Step, plugin_file
from gemmamem.project.project import Project

_PLUGIN = """\
-- Written by `gemmamem install neovim`: refreshes the live document after a save.
local program = {{ {program} }}

vim.api.nvim_create_autocmd("BufWritePost", {{
  group = vim.api.nvim_create_augroup("gemmamem", {{ clear = true }}),
  callback = function(event)
    local file = vim.fn.fnamemodify(event.file, ":p")
    if vim.fn.executable(program[1]) ~= 1 or vim.fn.filereadable(file) ~= 1 then
      return
    end
    local folder = vim.fn.fnamemodify(file, ":h")
    local arguments = {{ "-C", folder, "refresh", "--if-live", "--changed", file }}
    vim.fn.jobstart(vim.list_extend(vim.deepcopy(program), arguments), {{
      detach = true,
      stderr_buffered = true,
      on_stderr = function(_, lines)
        local message = vim.trim(table.concat(lines, " "))
        if message ~= "" then
          vim.notify("gemmamem: " .. message, vim.log.levels.WARN)
        end
      end,
    }})
  end,
}})
"""


def steps(project: Project, options: Options) -> list[Step]:
    base = config_home()
    if os.name == "nt" and "XDG_CONFIG_HOME" not in os.environ:
        base = Path(os.environ.get("LOCALAPPDATA", Path.home() / "AppData" / "Local"))
    path = base / (os.environ.get("NVIM_APPNAME") or "nvim") / "plugin" / "gemmamem.lua"
    return [plugin_file(path, _PLUGIN.format(program=", ".join(quoted_words(program()))))]
