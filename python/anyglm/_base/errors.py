"""The exceptions and the warning that anyglm adds to Python's own."""


class EmptySetError(ValueError):
    """The data reject every parameter in the space, so the set has no bounds.

    Under the model this has probability at most delta. Suspect the family or the size of the space.

    >>> import anyglm as ag
    >>> cs = ag.MixtureSet(ag.Gaussian(), ag.Ball(1, 1.0), prior_scale=10.0)
    >>> cs.update([1.0], 50.0)
    >>> cs.upper([1.0])  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    anyglm.EmptySetError: the confidence set is empty: ...
    """


class GuaranteeWarning(UserWarning):
    """The work goes on, but there is a sign that the coverage guarantee does not apply.

    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", GuaranteeWarning)  # to stop at the first such sign
    """


class StorageError(ValueError):
    """`load` cannot use a file: it is damaged, foreign or newer, or it needs a function.

    >>> import anyglm as ag
    >>> ag.load(ag.__file__)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    anyglm.StorageError: ...: this file was not written by anyglm.save
    """
