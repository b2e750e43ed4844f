class UserError(Exception):
    """Something the user can put right. The message names the cause and says what to do next."""
