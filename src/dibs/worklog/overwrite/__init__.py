"""Whether a new content undoes a change, whether its writer had seen that change, and who is told."""
