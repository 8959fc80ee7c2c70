"""Claude Code, which loads our plugin from a local marketplace and keeps each session as a transcript."""
