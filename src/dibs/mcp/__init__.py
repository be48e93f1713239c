"""The MCP server: typed tools for agents."""
