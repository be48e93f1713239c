"""What tree-sitter's grammars find in a file: what is only layout, and names."""
