"""What an agent has been asked to do, in one line taken from its prompt."""

import re

from dibs import limits
from dibs.text import clip, printable, without_colours, without_passwords

# Hosts put such blocks before a prompt, or send one alone, as in <hook_context> and <task-notification>.
_HOSTS_BLOCKS = r"(?s)\A(?:\s*<([a-z]+[-_][-_a-z]+)>.*?</\1>)+"
_GO_AHEAD = (
    r"(?i)(?:\b(?:y|yes|no|ok|okay|sure|please|thanks|go on|go ahead|do it|continue|proceed)\b[ ,.!]*)+"
)


def after_prompt(task: str, prompt: str) -> str:
    """The task from now on: the prompt's first line, unless that only tells the agent to go on with ``task``."""
    lines = re.sub(_HOSTS_BLOCKS, "", prompt).splitlines()
    cleaned = (printable(without_colours(line[: limits.REASON_LENGTH])).strip() for line in lines)
    first = next(filter(None, cleaned), "")
    if not first or (task and re.fullmatch(_GO_AHEAD, first)):
        return task
    return clip(without_passwords(" ".join(first.split())), limits.TASK_LENGTH)
