"""The shared side: claims, and the queue for them."""
