"""An Emacs hook that refreshes the live document after a save.

Emacs has no plugin folder, so its init file gets a line that loads ours.
"""

from pathlib import Path

from gemmamem.agents.hosts.description import config_home
from gemmamem.integrations.command_lines import program, quoted_words
from gemmamem.integrations.steps import Lines, Options, Step, plugin_file
from gemmamem.project.project import Project

_LIBRARY = """\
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


def steps(project: Project, options: Options) -> list[Step]:
    home = Path.home()
    classic = [path for path in (home / ".emacs.el", home / ".emacs") if path.is_file()]
    folder = home / ".emacs.d"
    # Making ~/.emacs.d would hide a configuration under ~/.config.
    if not classic and not folder.exists() and (config_home() / "emacs").is_dir():
        folder = config_home() / "emacs"
    library = folder / "gemmamem.el"
    spelled = f"~/{library.relative_to(home).as_posix()}" if home in library.parents else library
    load = Lines(";;", f"(load {quoted_words([str(spelled)])[0]} t t)\n")
    return [
        plugin_file(library, _LIBRARY.format(program=" ".join(quoted_words(program())))),
        load.step(classic[0] if classic else folder / "init.el"),
    ]
