"""Claims on paths and resources, and the queue for them."""
