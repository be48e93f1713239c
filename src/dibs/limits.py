"""How much dibs accepts and how long it holds on. docs/formats.md lists the same values."""

KB = 1024
MB = 1024 * KB
MINUTE = 60.0
HOUR = 60 * MINUTE
DAY = 24 * HOUR

# Input
PATTERNS_PER_CLAIM = 1000
PATTERN_LENGTH = 4096
BRACE_EXPANSIONS = 1024
NAME_LENGTH = 128
REASON_LENGTH = 2000
TASK_LENGTH = 120  # what is kept of a prompt
NOTE_LENGTH = 8000
PAYLOAD_BYTES = 64 * MB
PARSED_BYTES = 512 * KB  # a larger file is read as if its language had no grammar
COPIED_BYTES = 4096 * MB  # of one ignored file or folder, into a private tree
COPIED_FILES = 200_000

# Steps that exact overlap may take for one claim before the prefix rule takes over.
OVERLAP_WORK = 200_000

# Leases
DEFAULT_TTL = 30 * MINUTE
MAX_TTL = DAY
EDIT_LOCK_TTL = 5 * MINUTE
EDIT_LOCK_WAIT = 3.0
STORE_LOCK_WAIT = 5.0
SILENCE = 30 * MINUTE

# Hosts give a hook 30 seconds. After this many, it stops recording and judges by whole files.
HOOK_SECONDS = 10.0

# Retention
RECORD_AGE = 7 * DAY
NOTES_KEPT = 10_000
JOURNAL_FILE_BYTES = 2 * MB
JOURNAL_FILES = 4
HISTORY_FILE_BYTES = 5 * MB
LINES_PER_FILE = 500_000  # a content with more, or with more than HISTORY_FILE_BYTES, is compared as a whole
REPLACED_FILE_BYTES = 100 * MB  # a file that is about to be replaced is kept up to this size
REPLACED_BYTES = 200 * MB  # and those of one call up to this, in all
REMOVED_FILES = (
    5000  # ignored or bulk files that are looked at, and kept, when a command removes their folder
)
HISTORY_BYTES = 256 * MB
HISTORY_VERSIONS = 20_000
HISTORY_AGE = 14 * DAY
CHANGES_PER_FILE = 200
UNTRACKED_FILES = 2000  # in one folder; more than that are taken for build output

# Ignored files that are kept before any command names them
IGNORED_FILES = 1000
IGNORED_FOLDER_ENTRIES = 200  # a folder with more is not searched
IGNORED_FILE_BYTES = 1 * MB
IGNORED_BYTES = 32 * MB
