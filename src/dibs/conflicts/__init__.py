"""Which worktrees would conflict if merged now. This package knows git, and nothing of agents."""
