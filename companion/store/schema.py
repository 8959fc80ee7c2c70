"""The database's migrations. Number N is item N, counting from 1; a released one is never edited."""

MIGRATIONS = (
    """
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY,
        seen REAL NOT NULL,
        record TEXT NOT NULL,
        state TEXT NOT NULL DEFAULT '{}'
    );
    CREATE INDEX sessions_by_age ON sessions (seen);

    CREATE TABLE journal (
        position INTEGER PRIMARY KEY,
        event_id TEXT NOT NULL UNIQUE,
        session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        at REAL NOT NULL,
        type TEXT NOT NULL,
        entry TEXT NOT NULL
    );
    CREATE INDEX journal_by_session ON journal (session_id, position);
    CREATE INDEX journal_prompts ON journal (session_id, position) WHERE type = 'prompt';
    CREATE INDEX journal_by_age ON journal (at);

    -- Notes are the user's history, and outlive their session's journal.
    CREATE TABLE notes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        session_id TEXT NOT NULL,
        at REAL NOT NULL,
        status TEXT NOT NULL,
        is_read INTEGER NOT NULL DEFAULT 0,
        note TEXT NOT NULL
    );
    CREATE INDEX notes_by_session ON notes (session_id, id);
    CREATE INDEX notes_by_age ON notes (at);

    -- What the reviewer was sent last.
    CREATE TABLE packets (
        session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
        at REAL NOT NULL,
        sent TEXT NOT NULL
    );

    CREATE TABLE councils (
        id TEXT PRIMARY KEY,
        session_id TEXT NOT NULL,
        at REAL NOT NULL,
        summary TEXT NOT NULL,
        checksum TEXT NOT NULL,
        record BLOB NOT NULL
    );

    -- All that stays of an erased session: that its past must not be read back from the host, and its switch.
    CREATE TABLE seals (id_hash TEXT PRIMARY KEY, enabled INTEGER NOT NULL);

    CREATE TABLE days (
        day TEXT PRIMARY KEY,
        reviews INTEGER NOT NULL,
        notes INTEGER NOT NULL,
        tokens INTEGER NOT NULL
    );

    CREATE TABLE flags (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    """,
)
