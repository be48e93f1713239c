"""Who made a change to a file, a ref or a stash, judged from the change and the calls in flight.

Where the evidence does not single out one author, the answer is everyone who could have made it.
"""
