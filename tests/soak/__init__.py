"""Many agent processes at once, under killed agents and servers, damaged records, clock jumps and a full disk.

    python -m tests.soak [--agents 50] [--servers 3] [--operations 100000] [--seed 1]

The seed fixes what each agent and the saboteur try; the scheduler decides how they interleave.
"""
