"""The MCP server, the command line and the hook. They parse, call Cell and print."""
