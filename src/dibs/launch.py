"""Runs one hook: ``python -I -S /path/to/dibs/launch.py HOST [FLAG...]``. ``dibs hook HOST`` comes here too.

With ``-S`` Python does not look for packages, so as a script this names the folder that holds ours.
"""

import gc
import os
import sys

if __name__ == "__main__":
    sys.path.append(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

from dibs import client


def main(words: list[str]) -> int:
    """Print a server's answer, or failing that work the answer out here. Returns the exit code."""
    run = client.this_run(words)
    if output := client.forward(run):
        client.show(output)
        return output.code

    from dibs import quick_start  # a forwarded hook must not wait for this, or for the rest of dibs

    gc.disable()  # this process is over before there is anything worth collecting
    quick_start.import_lazily()
    from dibs.server import answering

    answer = answering.answer_run(words, run)
    client.show(answering.output_of(answer))
    if answer.follow_up:
        answer.follow_up()
    return answer.code


if __name__ == "__main__":
    os._exit(main(sys.argv[1:]))  # the host is waiting, and tearing the interpreter down takes a tenth longer
