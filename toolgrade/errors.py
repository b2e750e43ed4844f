"""Errors that end a command with a message, not a traceback."""

import errno


class UserError(Exception):
    """Something the user can put right. The message names the cause and says what to do next."""


def explain_os_error(error: OSError) -> str:
    place = f" ({error.filename})" if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        advice = "Free some disk space and run the command again; nothing recorded so far is lost."
    elif error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        advice = "Check that this user may read and write there."
    else:
        advice = "Put that right, and run the command again."
    return f"{error.strerror or error}{place}. {advice}"
