"""Files, folders and processes. Whatever differs between macOS, Windows and Linux lives here."""
