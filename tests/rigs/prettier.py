"""The real Prettier, which `make test-external` installs. It makes no connection."""

from tests.support import PROJECT, run

PROGRAM = PROJECT / "tests" / "rigs" / "node_modules" / ".bin" / "prettier"
#: The values of `--prose-wrap`. The first is Prettier's default.
WRAPS = ("preserve", "always", "never")


def _prettier(wrap, *arguments, **options):
    assert PROGRAM.exists(), "Run `make test-external`, which installs it."
    flags = ("--no-config", "--no-editorconfig", "--prose-wrap", wrap)
    return run(PROGRAM, *flags, *arguments, **options)


def formatted(text, wrap="preserve"):
    """Return the Markdown `text` as Prettier writes it."""
    return _prettier(wrap, "--parser", "markdown", input=text).stdout


def rewrite(*paths, wrap="preserve"):
    """Run `prettier --write`."""
    _prettier(wrap, "--write", *paths)


def passes(*paths, wrap="preserve"):
    """Tell whether `prettier --check` passes."""
    done = _prettier(wrap, "--check", *paths, code=None)
    assert done.returncode in (0, 1), done.stderr
    return done.returncode == 0
