"""The agents that the advisor serves. Only this package knows their payloads, tool names and files."""
