"""What a hook runs: pass stdin to the controller unparsed, and print its answer.

The host waits for this on every tool call, so the usual path is this one file, and imports nothing that is written in
Python (`os`, `socket` and `json` together would double the time). The controller takes the wire format from here.
"""

import _socket
import _thread
import sys
import time

if sys.platform == "win32":
    import nt as os
else:
    import posix as os

PATIENCE = 1.1  # for the controller's answer; with GRACE and the interpreter's start, a hook ends within 1.5 s
GRACE = 0.3  # for spooling afterwards
HEARTBEAT_PATIENCE = 1.5
CONNECT_PATIENCE = 0.25  # the system accepts at once, even for a frozen process; Windows takes 2 s to refuse
MAX_PAYLOAD_BYTES = 64 * 2**20
MAX_SETTINGS_BYTES = 16 * 2**20  # the controller refuses a larger file
SECRET_BYTES = 32

# A frame is one of these bytes, a length of four bytes, and a body. Versions meet during an upgrade: only add to them.
HOOK, PAYLOAD, OVERSIZED, PRINTED, CALL, IDENTIFY, STOP = b"HPOYCIS"  # to the controller
RECEIPT, REPLY, HEARTBEAT, PROGRESS, DONE = b"krhpd"  # from it
FRAME_HEAD_BYTES = 5

HOST_VARIABLES = {
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_PROJECT_DIR",
    "CODEX_HOME",
    "ZCODE_AGENT_CA_CERT",
    "ZCODE_BUILTIN_PROVIDER_CONFIG_FILE",
    "ZCODE_DATA_BASE_DIR",
    "ZCODE_HTTP_PROXY",
    "ZCODE_NO_PROXY",
    "ZCODE_PERSONAL_PROVIDER_CONFIG_FILE",
    "ZCODE_PROJECT_DIR",
    "ZCODE_SESSION_DB",
    "ZCODE_SESSION_DB_PATH",
    "ZCODE_STORAGE_DIR",
}

_FILE_SYSTEM = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()


def pack(*fields: str) -> bytes:
    """Join paths or variables as the system's own bytes, so that processes in different locales agree on them."""
    return "\0".join(fields).encode(*_FILE_SYSTEM)


def unpack(data: bytes) -> list[str]:
    return data.decode(*_FILE_SYSTEM).split("\0")


def frame(kind: int, body: bytes = b"") -> bytes:
    return bytes([kind]) + len(body).to_bytes(4) + body


def read(path: str, limit: int = -1) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read(limit)


def select_variables(environ: dict[str, str], key_names: list[str]) -> dict[str, str]:
    """The part of a session's environment that the controller may see."""
    named = HOST_VARIABLES.union(key_names)
    return {name: value for name, value in environ.items() if name in named or name.startswith("ZCODE_ADVISOR_")}


def split_names(listed: str) -> list[str]:
    return listed.replace('"', " ").replace(",", " ").strip("[] ").split()


def _key_names(settings_file: str) -> list[str]:
    """Pick `apiKeyEnv` out of the settings file. Names of variables need no JSON parser, and no cache can go stale."""
    try:
        # Without NULs, UTF-16 reads too.
        text = read(settings_file, MAX_SETTINGS_BYTES).replace(b"\0", b"").decode(errors="replace")
    except OSError:
        return []
    _, found, rest = text.rpartition('"apiKeyEnv"')
    value = rest.lstrip(": \t\r\n")
    end = {"[": "]", '"': '"'}.get(value[:1])
    return split_names(value[1:].partition(end)[0]) if found and end else []


class Deadline:
    """The time by which the controller must have answered."""

    def __init__(self, seconds: float) -> None:
        self.extend(seconds)

    def extend(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    def left(self) -> float:
        return self._end - time.monotonic()


class Connection:
    """A connection to the controller. Every failure is an `OSError`.

    The address file holds two secrets, new for each controller. We knock with one, and send nothing else until we hear
    the other. Whoever took over a stale address learns only the knock, which no living controller accepts.
    """

    def __init__(self, advisor_home: str, deadline: Deadline, heartbeat_patience: float = HEARTBEAT_PATIENCE) -> None:
        self._deadline, self._heartbeat_patience = deadline, heartbeat_patience
        self._received = b""
        try:
            place, knock, answer = unpack(read(advisor_home + "/run/address"))
        except ValueError:
            raise ConnectionError("damaged address") from None
        self._owed_answer = answer.encode()
        self._socket = _socket.socket(_socket.AF_INET if place.isdigit() else _socket.AF_UNIX)
        try:
            self._socket.settimeout(CONNECT_PATIENCE)
            self._socket.connect(("127.0.0.1", int(place)) if place.isdigit() else place)
            self._socket.sendall(knock.encode())
        except (OSError, OverflowError):
            self.close()
            raise ConnectionRefusedError("nothing listens at the address") from None

    def send(self, frames: bytes) -> None:
        if self._owed_answer and self._take(SECRET_BYTES) != self._owed_answer:
            raise ConnectionError("another program holds the address")
        self._owed_answer = b""
        self._timed().sendall(frames)

    def receive(self) -> tuple[int, bytes]:
        """The next frame that is no heartbeat."""
        while True:
            head = self._take(FRAME_HEAD_BYTES)
            body = self._take(int.from_bytes(head[1:]))
            if head[0] != HEARTBEAT:
                return head[0], body
            self._deadline.extend(self._heartbeat_patience)

    def close(self) -> None:
        self._socket.close()

    def _take(self, count: int) -> bytes:
        while len(self._received) < count:
            chunk = self._timed().recv(2**16)
            if not chunk:
                raise ConnectionResetError
            self._received += chunk
        taken, self._received = self._received[:count], self._received[count:]
        return taken

    def _timed(self) -> _socket.socket:
        self._socket.settimeout(max(self._deadline.left(), 0.001))
        return self._socket


class Event:
    """One run of a hook."""

    def __init__(self, advisor_home: str, host: str, name: str) -> None:
        self.advisor_home, self.host, self.name = advisor_home, host, name
        self.id = f"{time.time_ns():020}-{os.urandom(6).hex()}"  # sorts by age
        self.payload = _read_input()
        self.has_receipt = False
        if sys.platform == "win32":
            environ = {name.upper(): value for name, value in os.environ.items()}
        else:
            environ = dict(zip(unpack(b"\0".join(os.environ)), unpack(b"\0".join(os.environ.values())), strict=True))
        self.key_names = _key_names(advisor_home + "/../advisor.config.json")
        if other_settings := environ.get("ZCODE_ADVISOR_USER_CONFIG"):
            self.key_names += _key_names(other_settings)
        self.key_names += split_names(environ.get("ZCODE_ADVISOR_API_KEY_ENV", ""))
        self.env = select_variables(environ, self.key_names)

    def frames(self) -> bytes:
        header = pack(self.id, self.host, self.name, *[f"{name}={value}" for name, value in self.env.items()])
        return frame(HOOK, header) + (frame(OVERSIZED) if self.payload is None else frame(PAYLOAD, self.payload))

    def deliver(self, connection: Connection) -> None:
        """Send the event, and print the reply if one comes."""
        connection.send(self.frames())
        has_printed = False
        while not (has_printed and self.has_receipt):
            kind, body = connection.receive()
            if kind == DONE:
                return
            if kind == RECEIPT:
                self.has_receipt = True
            elif kind == REPLY:
                while body:
                    body = body[os.write(1, body) :]
                has_printed = True
                connection.send(frame(PRINTED))


def _read_input() -> bytes | None:
    """All of stdin, or None if it is past the limit. It is read to the end even then, to spare the host an error."""
    chunks, size = [], 0
    while chunk := os.read(0, 2**16):
        size += len(chunk)
        if size <= MAX_PAYLOAD_BYTES:
            chunks.append(chunk)
    return b"".join(chunks) if size <= MAX_PAYLOAD_BYTES else None


def _exit_at(deadline: Deadline) -> None:
    """Whatever the main thread is stuck in (a stdin that never closes, a dead disk), end the process."""
    while (left := deadline.left() + GRACE) > 0:
        time.sleep(left)
    os._exit(0)


def _relay(advisor_home: str, host: str, name: str) -> None:
    deadline = Deadline(PATIENCE)
    is_installed = os.access(f"{advisor_home}/relay/hosts/{host}", 0)
    connection, failure = None, None
    try:
        # First, so that the controller wakes while we do the rest.
        connection = Connection(advisor_home, deadline) if is_installed else None
    except OSError as error:
        failure = error
    _thread.start_new_thread(_exit_at, (deadline,))
    if not is_installed:
        _read_input()
        return
    event = Event(advisor_home, host, name)
    if connection:
        try:
            event.deliver(connection)
        except OSError as error:
            failure = error
            connection.close()
    if failure or not event.has_receipt:
        from .recovery import recover

        recover(event, deadline, failure)


def main() -> None:
    try:
        _relay(*sys.argv[1:])
    finally:
        os._exit(0)  # whatever happened; and tearing the interpreter down takes longer than our work
