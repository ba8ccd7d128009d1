"""How the reader refuses a file."""


class TableError(ValueError):
    """A file is not a table, or could be read in more than one way.

    >>> import anyglm as ag
    >>> ag.read_table(ag.__file__, ["clicks"])  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    anyglm.tables.TableError: ...
    """
