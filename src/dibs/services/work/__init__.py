"""The local side: who is at work, what each has written, and keeping it from being lost."""
