"""A Vim plugin that refreshes the live document after a save."""

import os
from pathlib import Path

from gemmamem.agents.hosts.description import config_home
from gemmamem.integrations.command_lines import program
from gemmamem.integrations.steps import Options, Step, plugin_file
from gemmamem.project.project import Project

_PLUGIN = """\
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


def steps(project: Project, options: Options) -> list[Step]:
    folder = Path.home() / ("vimfiles" if os.name == "nt" else ".vim")
    classic = (Path.home() / ".vimrc").exists() or (folder / "vimrc").exists()
    if not classic and (config_home() / "vim" / "vimrc").exists():
        folder = config_home() / "vim"
    words = ", ".join("'" + word.replace("'", "''") + "'" for word in program())
    return [plugin_file(folder / "plugin" / "gemmamem.vim", _PLUGIN.format(program=words))]
