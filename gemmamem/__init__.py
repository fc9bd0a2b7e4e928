"""Long-term memory for coding agents, in Markdown files that you own.

The names in `__all__` are the public interface; start with `Workspace`.
"""

__version__ = "0.3.0"

# Every command and hook imports this package, so it imports nothing until a name is used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from gemmamem.errors import (
        AmbiguousError,
        FileError,
        GemmamemError,
        ModelError,
        NotFoundError,
        RefusedError,
        SettingsError,
        StaleError,
        UnavailableError,
    )
    from gemmamem.model.core import AddResult, Memory, MemoryContext
    from gemmamem.model.reports import (
        Change,
        ClearResult,
        Doubt,
        ExtractResult,
        Finding,
        Importable,
        ImportResult,
        LeftOut,
        MemoryFile,
        MoveResult,
        Proposal,
        Snapshot,
        Stats,
        TidyResult,
    )
    from gemmamem.model.sync_results import SyncedFile, SyncResult
    from gemmamem.workspace import Workspace

__all__ = [
    "AddResult",
    "AmbiguousError",
    "Change",
    "ClearResult",
    "Doubt",
    "ExtractResult",
    "FileError",
    "Finding",
    "GemmamemError",
    "ImportResult",
    "Importable",
    "LeftOut",
    "Memory",
    "MemoryContext",
    "MemoryFile",
    "ModelError",
    "MoveResult",
    "NotFoundError",
    "Proposal",
    "RefusedError",
    "SettingsError",
    "Snapshot",
    "StaleError",
    "Stats",
    "SyncResult",
    "SyncedFile",
    "TidyResult",
    "UnavailableError",
    "Workspace",
]

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'gemmamem' has no attribute {name!r}")
        from importlib import import_module

        homes = ("errors", "model.core", "workspace", "model.sync_results", "model.reports")
        modules = (import_module(f"gemmamem.{home}") for home in homes)
        return next(getattr(module, name) for module in modules if hasattr(module, name))
