"""The command line."""


def main() -> None:
    # Imported here, so that importing one module of this package does not load them all.
    from companion.cli.app import run

    run()
