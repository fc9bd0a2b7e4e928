"""A monorepo of 20,000 folders, 100,000 files and 200 memory files; SCALE multiplies it."""

import json
import os
import re
import time
from pathlib import Path

from benchmarks import commands, peers, samples, watching
from benchmarks.harness import FEW, FLOOR, PROGRAM, SCALE, Command, call, compare, once, report


def build(root: Path) -> list[Path]:
    """Return the memory files. An ignored node_modules adds a quarter as many folders again."""
    (root / ".gitignore").write_text("node_modules/\n")
    files = [samples.package_file(root, 0)]
    for number in range(25_000 * SCALE):
        top = f"area{number // 100 % 20}" if number < 20_000 * SCALE else "node_modules"
        folder = root / top / f"package{number // 100}" / f"module{number % 100}"
        folder.mkdir(parents=True)
        for name in "abcde":
            os.close(os.open(folder / f"{name}.py", os.O_CREAT | os.O_WRONLY))
        if number % 100 == 0 and 0 < number < 20_000 * SCALE:
            files.append(samples.package_file(folder.parent, number // 100))
    call("git", "add", "-A")
    call("git", "commit", "-qm", "all")
    return files


def _cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def _watch(files: list[Path]) -> None:
    start = time.perf_counter()
    with watching.watcher() as (pid, live):
        report("monorepo: watch is ready", time.perf_counter() - start, "s", 5 * SCALE)
        time.sleep(3)
        watching.latency("monorepo: watch, save to document", files, live, 150 * SCALE)
        time.sleep(3)
        before = _cpu_seconds(pid)
        time.sleep(20)
        report("monorepo: watch, idle", (_cpu_seconds(pid) - before) * 5, "% of a core", SCALE)
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]
        report("monorepo: watch, memory", int(peak) / 1024, "MiB", 80 * SCALE)
        watches = "".join(path.read_text() for path in Path(f"/proc/{pid}/fdinfo").iterdir())
        inodes = {int(inode, 16) for inode in re.findall(r"inotify wd:\w+ ino:(\w+)", watches)}
        wasted = sum(os.stat(folder).st_ino in inodes for folder, _, _ in os.walk("node_modules"))
        report("monorepo: watches on node_modules", wasted, f"of {len(inodes):,}", 0)


def monorepo(root: Path) -> None:
    files = build(root)
    live = Path(call(PROGRAM, "refresh"))
    refresh = Command([PROGRAM, "refresh"], before=live.unlink)
    listing = Command(["git", "ls-files", "-co", "--exclude-standard"])
    compare("monorepo: refresh", refresh, 1.5, [FLOOR, listing], "floor + ls-files", FEW)

    def type_a_line() -> None:
        with files[1].open("a") as file:
            file.write(f"- Typed at byte {file.tell()}\n")

    saved = Command([PROGRAM, "refresh", "--changed", str(files[1])], before=type_a_line)
    compare("monorepo: add, with a live document", commands.adding(20), 3 * SCALE)
    compare("monorepo: a saved file", saved, 3 * SCALE)
    if Path("/proc/self").exists():
        _watch(files)
    if SCALE == 1:
        ruler = peers.ruler({file.parent: [file] for file in files}, "--nested")

        def remove_results() -> None:
            live.unlink()
            for file in files:  # Or we would merge ruler's results too.
                file.with_name("AGENTS.md").unlink(missing_ok=True)

        refresh = refresh._replace(before=remove_results)
        compare("monorepo: refresh", refresh, 1 / 8, [ruler], "ruler --nested", 3)
        compare("the same with no cache", commands.cold(refresh), None, [ruler], "that", 3)


def hooks(root: Path) -> None:
    build(root)
    file = samples.global_file(500)
    start = commands.starting_a_chat(root)

    def in_new_chat(expect: str, **event: object) -> Command:
        payload = json.dumps({"cwd": str(root), "session_id": "s"} | event)
        return Command(start.words, payload, lambda: once(start), expect)

    def after_reading(path: str, expect: str) -> Command:
        arguments = {"file_path": str(root / path)}
        return in_new_chat(expect, hook_event_name="PostToolUse", tool_input=arguments)

    compare("monorepo: start hook", start, 2 * SCALE)
    prompt = f"Please check the handler: {samples.facts(20, 3)[7]}"
    asking = in_new_chat("area3/package3/", hook_event_name="UserPromptSubmit", prompt=prompt)
    compare("monorepo: prompt hook", asking, 1.5 * SCALE)
    silent = after_reading("area0/package0/module1/a.py", "{}")
    compare("monorepo: tool hook, nothing to say", silent, 1.2)
    entering = after_reading("area1/package1/module1/a.py", "area1/package1/GEMINI.md")
    compare("monorepo: tool hook, a new folder", entering, None)

    first, *rest = file.read_text().split(" -->", 100)
    moments = (f' when:area0/**/module{n}/b.py,"$ make target{n}" -->' for n in range(100))
    file.write_text(first + "".join(map(str.__add__, moments, rest)))
    compare("monorepo: tool hook, 100 moments, none matches", silent, 1.2)
    matching = after_reading("area0/package0/module1/b.py", samples.facts(500, 500)[1])
    compare("monorepo: tool hook, 100 moments, one matches", matching, 1.7)


BENCHMARKS = [monorepo, hooks]
