"""Progress bars. Making even a disabled tqdm starts a thread and fixes multiprocessing's method."""

import sys
from typing import Any


class _NoBar:
    n = 0

    def __enter__(self) -> "_NoBar":
        return self

    def _ignore(self, *_: object, **__: object) -> None:
        """Nothing is shown."""

    __exit__ = update = set_postfix = close = _ignore


def progress_bar(progress: bool | None, **options: Any) -> Any:
    """A tqdm if one is asked for; for None, on a terminal once a second has passed."""
    is_terminal = getattr(sys.stderr, "isatty", lambda: False)
    if not (progress or (progress is None and (is_terminal() or "ipykernel" in sys.modules))):
        return _NoBar()
    from tqdm.auto import tqdm

    shown: dict[str, Any] = {"disable": False} if progress else {"disable": None, "delay": 1}
    return tqdm(**shown, **options)
