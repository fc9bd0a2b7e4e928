"""The sizes past which input is refused."""

MIB = 1024 * 1024

FACT_CHARACTERS = 2000
CATEGORY_CHARACTERS = 64
CUES, CUE_CHARACTERS = 32, 64
MOMENTS, MOMENT_CHARACTERS = 16, 200
ACTOR_CHARACTERS = 64
FILE_BYTES = 16 * MIB
FILE_LINES = 600_000  # More than 16 MiB of the shortest stamped memories.
BLOCKS = 60_000  # Markdown headings, paragraphs, quotes and nested items in one file.
SHOWN_MARKERS = 100  # Lines that would begin our generated block, but stand in code.
LIST_DEPTH = 50
TIDIED_MEMORIES, TIDIED_CHARACTERS = 6000, 600_000  # `tidy` skips the rest, and says so.
RULE_FILES = 500  # In a folder of another tool's rules.
IMPORT_DEPTH = 5
EXPANDED_BYTES = 32 * MIB
IMPORT_BYTES = 64 * MIB
IMPORT_ENTRIES = 60_000
EXPORTED_ENTRIES = 250_000  # Of our own export, which must open whole, however long that takes.
IMPORT_LINES = 60_000  # Of Markdown.
IMPORT_FILES, IMPORT_NOTES, IMPORT_NOTE_BYTES = 2000, 20_000, 2 * MIB  # Of another tool.
FRONT_MATTER_CHARACTERS = 16_000
TRANSCRIPT_BYTES = 256 * MIB
COMMAND_CHARACTERS = 20_000  # Of a tool call, without its here-documents.
TOUCHED_PATHS = 200
TOOL_EVENT_BYTES = 4 * MIB
REQUEST_BYTES = 4 * MIB
DOCUMENT_BYTES = 256 * MIB  # A live document or a snapshot, which merge many files.
CODEX_READS_BYTES = 32 * 1024  # Of a project's files in all, by default.
