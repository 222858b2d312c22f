# The MCP Inspector, whose command line tries "needle mcp". This version asks for Node 22, but that part runs on 20.
node_tools inspector @modelcontextprotocol/inspector@0.22.0
