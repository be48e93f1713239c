"""The MCP server: typed tools for agents, and a hidden one that answers hooks with no process started."""
