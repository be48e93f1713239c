"""libfaketime 0.9.10 garbles the absolute deadline that ``time.sleep`` gives the kernel, so sleep another way."""

import select
import time

time.sleep = lambda seconds: select.select([], [], [], seconds)
