"""The SQLite database: journal, notes, switches and counters."""
