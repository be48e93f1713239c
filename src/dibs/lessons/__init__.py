"""What earlier agents learned: Markdown files in ``.dibs/lessons/``, shared and reviewed through git."""
