"""ZCode, which loads a plugin folder in place and keeps its sessions in SQLite."""
