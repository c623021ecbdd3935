# The tools, resources and prompts that the official MCP conformance suite expects, under the names that it expects.
# The same handlers pass the suite for both 2025-11-25 and 2026-07-28.
tools: [modules/*.ts]
