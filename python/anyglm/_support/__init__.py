"""Private helpers that the public modules share.

Nothing that is pickled may be defined here: pickles and checkpoints record a class by its path.
"""
