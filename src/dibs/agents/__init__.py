"""Who is calling, who else is here, and which tool calls are running."""
