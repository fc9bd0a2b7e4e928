"""The sizes past which input is refused."""

MIB = 1024 * 1024

FACT_CHARACTERS = 2000
CATEGORY_CHARACTERS = 64
FILE_BYTES = 16 * MIB
LIST_DEPTH = 50
IMPORT_DEPTH = 5
EXPANDED_BYTES = 32 * MIB
IMPORT_BYTES = 64 * MIB
TRANSCRIPT_BYTES = 256 * MIB
REQUEST_BYTES = 4 * MIB
DOCUMENT_BYTES = 256 * MIB  # A live document or a snapshot, which merge many files.
