"""Errors that users see as one message, without a traceback."""


class ParrotwatchError(Exception):
    """Something the user can put right. The message names the file or parameter, and the cause."""


class InputError(ParrotwatchError):
    """One unusable input. It becomes an `error` or `rejects` row, and the batch goes on."""
