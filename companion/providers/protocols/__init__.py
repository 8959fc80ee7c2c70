"""One module a protocol: how a request is written, and how its answer is read."""
