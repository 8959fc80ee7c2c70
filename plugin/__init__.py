"""What is installed into hosts. It is a package only so that type checkers can name the relay."""
