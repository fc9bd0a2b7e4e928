"""Three machines do all there is to do, and end with what the reference model says."""

import os
import random
import shutil
import time
from collections import Counter, defaultdict
from contextlib import contextmanager

import pytest
import time_machine

from gemmamem.agents import hook
from gemmamem.markdown.entry import fact_id
from tests.rigs.faults import fails_at
from tests.support import git, write
from tests.sync import model
from tests.sync.model import Act

FIRST, LAST = map(int, os.environ.get("SYNC_SEEDS", "0:6").split(":"))
ZONES = ["UTC0", "PST8", "NZST-13"]
LABELS = ("pinned", "expires", "cues", "archived")
DAYS = ["2020-01-01", "2020-01-01", "2021-01-01", "2098-01-01", "2099-01-01", "never"]
STEPS = Counter(
    add=9, sync=12, kill=3, pin=3, cues=2, last_day=4, chat=3, reword=2, move=2, remove=2, delete=2,
    archive=1, import_=1, backup=1, go_back=1, exchange=1, squash=1,
)  # fmt: skip


class World:
    def __init__(self, machines, remote, rng):
        self.machines, self.remote, self.rng = machines, remote, rng
        self.clocks = {m: (rng.choice(ZONES), rng.choice([0, 5, -5, 600])) for m in machines}
        self.acts = defaultdict(list)  # By the first words, which a rewording keeps.
        self.seen = {place: set() for place in (*machines, "repository")}
        self.perhaps = {machine: set() for machine in machines}  # After a sync that was killed.
        self.facts = rng.choice([3, 5, 8])  # With few, acts meet often; many are evicted.
        self.undecided, self.backups, self.log = set(), [], []

    @contextmanager
    def on(self, machine):
        os.environ["TZ"], minutes = self.clocks[machine]
        time.tzset()
        with time_machine.travel(time.time() + minutes * 60):
            yield

    def step(self, kind, machine):
        self.log.append(f"{machine.home.parent.name}: {kind}")
        with self.on(machine):
            if kind in ("sync", "squash", "kill", "backup", "go_back", "exchange"):
                getattr(self, kind)(machine)
                return
            before = view(machine)
            if kind in ("add", "import_", "chat") or before:
                at = self.rng.choice(sorted(before)) if before else None
                named = getattr(self, kind)(machine, at, before)
                self.record(machine, named, before, view(machine))

    def record(self, machine, named, before, after):
        """Note the `named` act, and what else the command did: labels, eviction, expiry."""
        acts = []
        for at in sorted(before.keys() & after.keys()):
            if labels := changed(before[at], after[at]):
                evicts = labels.get("archived") and not (named and named.kind == "label")
                acts.append(Act("label", at, labels=labels, evicts=evicts))
        if named and named.kind != "label":
            if named.to:
                named.labels = changed(before[named.at], after[named.to])
            elif named.at not in before:
                named.labels = changed(None, after[named.at])
            elif named.kind == "add" and not after[named.at].archived:
                named.labels = {"archived": False}
            acts.append(named)
        elif not named:
            acts += [Act("expire", at) for at in sorted(before.keys() - after.keys())]
        for act in acts:
            self.note(machine, act)
        for act in (act for act in acts if act.kind in (*model.ENDINGS, "expire")):
            left = model.copies_after(self.known(machine, subject(act.at)))
            for at in after.keys() - {copy.at for copy in left}:  # The user saw it, and kept it.
                if subject(at) == subject(act.at):
                    self.note(machine, Act("add", at))

    def note(self, machine, act):
        known = self.known(machine, about := subject(act.at))
        if not self.perhaps[machine].isdisjoint(self.acts[about]):
            self.undecided.add(about)
        act.seen = frozenset(known)
        act.copies = frozenset(copy for copy in model.copies_after(known) if copy.at == act.at)
        self.acts[about].append(act)
        self.seen[machine].add(act)
        self.log.append(f"    {act}")
        if not model.is_decided(self.acts[about]):
            self.undecided.add(about)

    def known(self, machine, about):
        return [act for act in self.acts[about] if act in self.seen[machine]]

    def new_place(self):
        number = self.rng.randrange(self.facts)
        return ("global", "private")[(number + (self.rng.random() < 0.15)) % 2], f"fact {number}"

    def add(self, machine, _, before):
        scope, text = at = self.new_place()
        labels = self.rng.choice([{}, {}, {}, {"pin": True}, {"expires": DAYS[0]}])
        machine.add(text, scope=scope, **labels)
        return Act("add", at)

    def import_(self, machine, _, before):
        scope, text = at = self.new_place()
        if at in before:
            return None
        machine.import_(write(machine.home / "notes.md", f"- {text}\n"), scope=scope, again=True)
        return Act("import", at)

    def edit(self, machine, at, before, **changes):
        machine.edit(fact_id(at[1]), in_=before[at].file, **changes)

    def pin(self, machine, at, before):
        self.edit(machine, at, before, pin=not before[at].pinned)

    def cues(self, machine, at, before):
        self.edit(machine, at, before, cues=f"cue{len(self.log)}")

    def last_day(self, machine, at, before):
        self.edit(machine, at, before, expires=self.rng.choice(DAYS))

    def reword(self, machine, at, before):
        self.edit(machine, at, before, text=(text := f"{subject(at)} as of {len(self.log)}"))
        return Act("reword", at, to=(at[0], text))

    def move(self, machine, at, before):
        to = ("global" if at[0] == "private" else "private", at[1])
        machine.move(fact_id(at[1]), scope=to[0], in_=before[at].file)
        return Act("move", at, to=to)

    def archive(self, machine, at, before):
        action = machine.restore if before[at].archived else machine.archive
        action(fact_id(at[1]), in_=before[at].file)
        return None if before[at].archived else Act("label", at)

    def remove(self, machine, at, before):
        machine.remove(fact_id(at[1]), in_=before[at].file)
        return Act("remove", at)

    def delete(self, machine, at, before):
        machine.delete(fact_id(at[1]), in_=before[at].file)
        return Act("delete", at)

    def chat(self, machine, *_):
        with machine.here():
            hook.respond("claude", {"hook_event_name": "SessionStart", "cwd": str(machine.project)})

    def sync(self, machine, **options):
        assert not machine.sync(**options).held_back
        self.forget_kill(machine)
        self.seen[machine] |= self.seen["repository"]
        self.seen["repository"] = set(self.seen[machine])
        self.check_presence(machine)

    def squash(self, machine):
        self.sync(machine, squash=True)

    def kill(self, machine):
        """Whether its push arrived can be seen. How much came to the machine cannot."""
        heads = git(self.remote, "for-each-ref")
        step = self.rng.randint(1, 26)
        self.log[-1] += f" at {step}"
        fails_at(step, "kill", machine.sync, calls=("replace", "fsync", "unlink"))
        self.perhaps[machine] |= self.seen["repository"] - self.seen[machine]
        if git(self.remote, "for-each-ref") != heads:
            self.seen["repository"] |= self.seen[machine]

    def forget_kill(self, machine):
        lost = self.perhaps[machine] - self.seen["repository"]  # The repository went back since.
        self.undecided |= {subject(act.at) for act in lost}
        self.perhaps[machine] = set()

    def backup(self, _):
        copy = shutil.copytree(self.remote, self.remote.with_name(f"backup{len(self.log)}"))
        self.backups.append((copy, set(self.seen["repository"])))

    def go_back(self, _):
        if self.backups:
            copy, seen = self.rng.choice(self.backups)
            shutil.rmtree(self.remote)
            shutil.copytree(copy, self.remote)
            self.seen["repository"] = set(seen)

    def exchange(self, _):
        shutil.rmtree(self.remote)
        git(self.remote.parent, "init", "-q", "--bare", "-b", "trunk", self.remote)
        self.seen["repository"] = set()

    def check_presence(self, machine):
        decided = self.acts.keys() - self.undecided
        wanted = {c.at for about in decided for c in model.copies_after(self.known(machine, about))}
        assert {at for at in view(machine) if subject(at) in decided} == wanted, self.story()

    def check_labels(self, machine):
        for at, memory in view(machine).items():
            acts = self.acts[subject(at)]
            if subject(at) not in self.undecided and model.has_one_line_of_descent(acts):
                for label in LABELS:
                    wanted = model.allowed(label, acts)
                    assert getattr(memory, label) in wanted, f"{at} {label}\n{self.story()}"

    def story(self):
        return "\n".join(self.log)


def subject(at):
    return " ".join(at[1].split()[:2])


def view(machine):
    """A sync that was killed may leave a memory in a file and in its archive."""
    return {(memory.scope, memory.text): memory for memory in reversed(machine.all())}


def changed(old, new):
    labels = {label: getattr(new, label) for label in LABELS}
    return {k: value for k, value in labels.items() if not old or getattr(old, k) != value}


@pytest.fixture
def zones(monkeypatch):
    monkeypatch.setenv("TZ", "UTC0")
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.posix
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("seed", range(FIRST, LAST))
def test_three_machines_end_with_what_the_rules_say(
    a, b, c, remote, zones, monkeypatch, record_property, seed
):
    monkeypatch.setenv("GEMMAMEM_LIMIT", "3")
    world = World([a, b, c], remote, rng := random.Random(seed))
    for machine in (a, b, c):
        machine.remove(machine.add("start", scope="private").memory.id)
        world.step("sync", machine)
    for kind in rng.choices([*STEPS], STEPS.values(), k=60):
        world.step(kind, rng.choice([a, b, c]))
    for machine in (a, b, c) * 3:  # A label may follow a rewording only in the second round.
        world.step("sync", machine)
    ends = [{at: changed(None, memory) for at, memory in view(m).items()} for m in (a, b, c)]
    assert ends[0] == ends[1] == ends[2], world.story()
    world.check_labels(a)
    record_property("decided", f"{len(world.acts.keys() - world.undecided)}/{len(world.acts)}")
