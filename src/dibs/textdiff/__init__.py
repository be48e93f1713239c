"""Text as lines, hunks and words, and the merge of two versions. Nothing here does I/O."""
