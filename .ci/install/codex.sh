node_tools codex @openai/codex@0.177.4
