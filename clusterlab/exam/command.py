def add_command(commands):
    """Not written yet: replace this file."""
