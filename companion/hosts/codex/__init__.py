"""Codex, which runs plugins from its own cache and keeps each session as a transcript that it calls a rollout."""
