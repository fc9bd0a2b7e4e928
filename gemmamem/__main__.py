"""The `gemmamem` program."""

import gc


def main() -> None:
    # Most commands end within a tenth of a second. Those that stay turn the collector back on.
    gc.disable()
    from gemmamem.cli.main import main as command_line

    try:
        command_line(prog_name="gemmamem")
    finally:
        gc.freeze()  # The interpreter would otherwise collect once more as it exits.


if __name__ == "__main__":
    main()
