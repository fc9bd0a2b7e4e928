"""Installs plugins for Vim, Neovim and Emacs that refresh the live document after a save.

Emacs has no plugin folder, so its init file gets a line that loads ours.
"""

import os
from pathlib import Path

from gemmamem.hosts.description import config_home
from gemmamem.integrations.command_lines import program, quoted_words, single_quoted
from gemmamem.integrations.marked_lines import MarkedLines
from gemmamem.integrations.steps import Options, Step, lines_step, plugin_step
from gemmamem.project.project import Project

_VIM_PLUGIN = """\
" Written by `gemmamem install vim`: refreshes the live document after a save.
scriptencoding utf-8
if exists('g:loaded_gemmamem') || !has('job')
  finish
endif
let g:loaded_gemmamem = 1
let s:program = [{program}]

function! s:Show(channel, line) abort
  echohl WarningMsg | echomsg 'gemmamem: ' . a:line | echohl None
endfunction

function! s:Refresh(file) abort
  if executable(s:program[0]) && filereadable(a:file)
    let l:command = s:program + ['-C', fnamemodify(a:file, ':h')]
    let l:command += ['refresh', '--if-live', '--changed', a:file]
    let l:options = {{'in_io': 'null', 'out_io': 'null', 'stoponexit': ''}}
    call job_start(l:command, extend(l:options, {{'err_cb': function('s:Show')}}))
  endif
endfunction

augroup gemmamem
  autocmd!
  autocmd BufWritePost * call s:Refresh(expand('<afile>:p', 1))
augroup END
"""

_NEOVIM_PLUGIN = """\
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

_EMACS_LIBRARY = """\
;;; gemmamem.el --- Refresh the live document on save -*- lexical-binding: t; coding: utf-8 -*-
;; Written by `gemmamem install emacs'.

(defvar gemmamem-program '({program}))

(defun gemmamem-refresh ()
  "Refresh the live document in the background, if the saved file plays a part in it."
  (when (and buffer-file-name
             (not (file-remote-p buffer-file-name))
             (file-executable-p (car gemmamem-program)))
    (make-process
     :name "gemmamem" :noquery t :connection-type 'pipe :coding 'utf-8
     :command (append gemmamem-program
                      (list "-C" (file-name-directory buffer-file-name)
                            "refresh" "--if-live" "--changed" buffer-file-name))
     :sentinel #'ignore
     :filter (lambda (_process text)
               (when (string-match "^\\\\(Error\\\\|Warning\\\\): .*" text)
                 (message "gemmamem: %s" (match-string 0 text)))))))

(defun gemmamem-finish ()
  "Give a refresh a moment to finish, since Emacs ends its processes as it exits."
  (dolist (process (process-list))
    (when (string-prefix-p "gemmamem" (process-name process))
      (while (and (process-live-p process) (accept-process-output process 3))))))

(add-hook 'after-save-hook #'gemmamem-refresh)
(add-hook 'kill-emacs-hook #'gemmamem-finish)
"""


def vim_steps(project: Project, options: Options) -> list[Step]:
    folder = Path.home() / ("vimfiles" if os.name == "nt" else ".vim")
    classic = (Path.home() / ".vimrc").exists() or (folder / "vimrc").exists()
    if not classic and (config_home() / "vim" / "vimrc").exists():
        folder = config_home() / "vim"
    words = ", ".join(map(single_quoted, program()))
    return [plugin_step(folder / "plugin" / "gemmamem.vim", _VIM_PLUGIN.format(program=words))]


def neovim_steps(project: Project, options: Options) -> list[Step]:
    base = config_home()
    if os.name == "nt" and "XDG_CONFIG_HOME" not in os.environ:
        base = Path(os.environ.get("LOCALAPPDATA", Path.home() / "AppData" / "Local"))
    path = base / (os.environ.get("NVIM_APPNAME") or "nvim") / "plugin" / "gemmamem.lua"
    return [plugin_step(path, _NEOVIM_PLUGIN.format(program=", ".join(quoted_words(program()))))]


def emacs_steps(project: Project, options: Options) -> list[Step]:
    home = Path.home()
    classic = [path for path in (home / ".emacs.el", home / ".emacs") if path.is_file()]
    folder = home / ".emacs.d"
    # Making ~/.emacs.d would hide a configuration under ~/.config.
    if not classic and not folder.exists() and (config_home() / "emacs").is_dir():
        folder = config_home() / "emacs"
    library = folder / "gemmamem.el"
    spelled = f"~/{library.relative_to(home).as_posix()}" if home in library.parents else library
    load = MarkedLines(";;", f"(load {quoted_words([str(spelled)])[0]} t t)\n")
    return [
        plugin_step(library, _EMACS_LIBRARY.format(program=" ".join(quoted_words(program())))),
        lines_step(classic[0] if classic else folder / "init.el", load),
    ]
