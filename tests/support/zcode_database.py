"""One session's rows in a real db.sqlite, written as ZCode writes them."""

import contextlib
import json
import sqlite3
import time
import uuid

SCHEMA = """
pragma journal_mode = wal;
create table if not exists session(id text primary key, project_id, parent_id, directory, title, version, revert,
    task_type, time_created, time_updated, time_archived);
create table if not exists message(id text primary key, session_id, time_created, time_updated, data, sequence);
create table if not exists part(id text primary key, message_id, session_id, time_created, time_updated, data,
    sequence);
create index if not exists message_session on message(session_id, time_created, id);
create index if not exists part_message on part(message_id, id);
create index if not exists part_session on part(session_id);
"""


def now():
    return int(time.time() * 1000)


class Rows:
    def __init__(self, path, session_id, directory):
        self.path, self.session_id, self.directory = path, session_id, directory
        self.live = []  # message ids
        self.prompts = []
        self.generation = 0
        path.parent.mkdir(parents=True, exist_ok=True)
        with self.opened() as database:
            database.executescript(SCHEMA)

    @contextlib.contextmanager
    def opened(self):
        with contextlib.closing(sqlite3.connect(self.path, timeout=30)) as database, database:
            database.execute("pragma synchronous = off")
            yield database

    def message(self, data, *parts):
        message_id, at = f"msg_{uuid.uuid4().hex}", now()
        with self.opened() as database:
            database.execute(
                "insert or ignore into session(id, directory, task_type, time_created) values (?, ?, 'interactive', ?)",
                [self.session_id, str(self.directory), at],
            )
            database.execute(
                "insert into message values (?, ?, ?, ?, ?, (select count(*) from message where session_id = ?))",
                [message_id, self.session_id, at, at, json.dumps({"time": {"created": at}} | data), self.session_id],
            )
            for index, part in enumerate(parts):
                row = [f"{message_id}_{index}", message_id, self.session_id, at, at, json.dumps(part), index]
                database.execute("insert into part values (?, ?, ?, ?, ?, ?, ?)", row)
        self.live.append(message_id)
        return message_id

    def prompt(self, text):
        semantics = {"origin": "real_user", "kind": "user_prompt"}
        self.prompts.append(self.message({"role": "user", "semantics": semantics}, {"type": "text", "text": text}))

    def reminder(self, source, text):
        semantics = {"origin": "agent_runtime", "kind": "system_reminder", "source": source}
        part = {"type": "text", "text": text, "synthetic": True}
        self.message({"role": "user", "synthetic": True, "semantics": semantics}, part)

    def step(self, say, reasoning, calls=()):
        """A model step, whose calls (id, tool, input) are still running."""
        parts = [{"type": kind, "text": text} for kind, text in (("reasoning", reasoning), ("text", say)) if text]
        for call_id, tool, given in calls:
            parts.append(
                {"type": "tool", "callID": call_id, "tool": tool, "state": {"status": "running", "input": given}}
            )
        data = {"role": "assistant", "finish": "tool-calls" if calls else "stop"}
        return self.message(data, *(part | {"blockIndex": index} for index, part in enumerate(parts)))

    def finish(self, message_id, call_id, **state):
        with self.opened() as database:
            database.execute(
                "update part set data = json_patch(data, ?) where message_id = ? and instr(data, ?)",
                [json.dumps({"state": state | {"time": {"end": now()}}}), message_id, call_id],
            )

    def compact(self, summary):
        semantics = {"origin": "agent_runtime", "kind": "compact_summary"}
        parts = {"type": "compaction", "compactBoundary": {}}, {"type": "text", "text": summary}
        self.message({"role": "user", "semantics": semantics, "summary": {"body": summary}}, *parts)

    def rewind(self, turns):
        target = self.prompts[-turns]
        del self.prompts[-turns:], self.live[self.live.index(target) :]
        self.generation += 1
        with self.opened() as database:
            query = "select id from message where session_id = ? order by sequence desc"
            revert = {
                "targetMessageID": target,
                "keptMessageIDs": self.live,
                "branchCutAfterMessageID": database.execute(query, [self.session_id]).fetchone()[0],
                "branchGeneration": self.generation,
            }
            database.execute("update session set revert = ? where id = ?", [json.dumps(revert), self.session_id])
