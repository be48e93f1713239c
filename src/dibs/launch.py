"""What an installed hook runs: ``python -I -S /path/to/dibs/launch.py HOST [FLAG...]``.

With ``-S`` Python does not look for packages, so this script names the folder that holds ours.
"""

import gc
import os
import sys

if __name__ == "__main__":
    gc.disable()  # this process is over before there is anything worth collecting
    sys.path.append(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    from dibs import hook

    code = hook.main(sys.argv[1:])
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)  # the host is waiting, and tearing the interpreter down would take a tenth longer
