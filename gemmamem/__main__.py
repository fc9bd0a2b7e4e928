"""The `gemmamem` program."""

import gc
import os
import sys

from gemmamem.phrases import AGENTS


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":
        # Such a locale says nothing of other bytes. In arguments and names they are UTF-8.
        os.execv(sys.executable, [sys.executable, "-PXutf8", "-m", "gemmamem", *sys.argv[1:]])
    # Semantic recall imports numpy, which would start a busy thread for each core, and use none.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Most commands end within a tenth of a second. Those that stay turn the collector back on.
    gc.disable()
    try:
        if len(sys.argv) == 3 and sys.argv[1] == "hook" and sys.argv[2] in AGENTS:
            # This runs before every prompt, and has no use for click.
            from gemmamem.agents.hook import main as agent_hook

            agent_hook(sys.argv[2])
        else:
            from gemmamem.cli.main import main as command_line

            command_line(prog_name="gemmamem")
    finally:
        gc.freeze()  # The interpreter would otherwise collect once more as it exits.


if __name__ == "__main__":
    main()
