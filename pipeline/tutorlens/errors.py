class TutorlensError(Exception):
    """A fault that the user can mend. The message says what is wrong and what to do."""
