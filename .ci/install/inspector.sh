# The MCP Inspector, whose command line tries "needle mcp". Version 1 and later need Node 22.
node_tools inspector @modelcontextprotocol/inspector@0.22.0
