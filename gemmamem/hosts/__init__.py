"""The agents that gemmamem runs in, by name. Each module describes one, as its `HOST`."""

from importlib import import_module

from gemmamem.hosts.description import Host
from gemmamem.phrases import AGENTS

HOSTS: dict[str, Host] = {name: import_module(f"{__name__}.{name}").HOST for name in AGENTS}
