"""What release 0.2.0 stored, and how to lay it out again."""

import hashlib
import json
import os
import re
import zlib

from tests.support import FIXTURES, files_below, git, read, write

STORED = FIXTURES / "format-2"
#: Each checkout's first commit, and its origin.
CHECKOUTS = {
    "shop": ("Shop", "https://example.com/team/shop.git"),
    "shop-2": ("Shop", "git@example.com:team/shop.git"),
    "bakery": ("Starter", "https://example.org/bakery/site.git"),
    "dentist": ("Starter", "https://example.org/dentist/site.git"),
}


def make_checkout(top, message, origin):
    """Make a repository whose first commit has the same hash on any machine."""
    git(top.parent, "init", "-q", "--object-format=sha1", top.name)
    dates = dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], "2026-01-01T00:00:00Z")
    git(top, "commit", "-q", "--allow-empty", "-m", message, env=os.environ | dates)
    git(top, "remote", "add", "origin", origin)
    return top


def make_sync_repository(root):
    git(root, "init", "-q", "--bare", "-b", "main", "memories.git")
    git(root / "memories.git", "fast-import", "--quiet", input=read(STORED / "sync.fast-export"))
    return root / "memories.git"


def unpack(root, *, same_disk=True):
    """Lay out the home, the checkouts and the sync repository in `root`.

    Without `same_disk`, the checkouts are as if restored from a backup: each has a new `.git`.
    """
    for name, details in CHECKOUTS.items():
        make_checkout(root / name, *details)
    make_sync_repository(root)
    for source, data in files_below(STORED / "memories").items():
        path = root / str(source.relative_to(STORED / "memories")).replace("dot-git", ".git")
        text = data.decode().replace("{ROOT}", str(root))
        if path.name == "changes.log":
            text = re.sub(r"(?m)^\w{8} (.*)", _with_checksum, text)
        elif path.suffix == ".baseline":
            memory_file = json.loads(text.partition("\n")[0])["file"][0]
            path = path.with_stem(hashlib.sha256(os.fsencode(memory_file)).hexdigest()[:16])
        elif path.name == ".repository.json":
            status = os.stat(os.path.join(json.loads(text)["top"], ".git", "description"))
            fingerprint = f"{status.st_ino}:{status.st_mtime_ns}" if same_disk else "1:1"
            text = text.replace("{FINGERPRINT}", fingerprint)
        write(path, text)
    git(root / "shop", "add", "-A")


def _with_checksum(line):
    return f"{zlib.crc32(line[1].encode()):08x} {line[1]}"


def exported(name):
    return json.loads(read(STORED / name))
