"""The one thread that changes the page, so that its parts need no locks."""

import threading
import time
from collections.abc import Callable, Hashable
from typing import Any

_FRAME_TIME = 1 / 30  # [s]


class Events:
    """Runs posted actions in order. Of those with one key only the latest runs, so a drag never queues up."""

    def __init__(self) -> None:
        self._posted: dict[Hashable, Callable[[], None]] = {}
        self._news = threading.Condition()
        self._closed = False
        self._thread: threading.Thread | None = None

    def start(self, frame: Callable[[], bool], fail: Callable[[Exception], None]) -> None:
        """`frame` runs after the actions, and again soon for as long as it returns true."""
        self._thread = threading.Thread(target=self._run, args=(frame, fail), name="kinodyn-viewer", daemon=True)
        self._thread.start()

    def post(self, key: Hashable, action: Callable[[], None]) -> None:
        """From any thread."""
        with self._news:
            self._posted.pop(key, None)
            self._posted[key] = action
            self._news.notify()

    def on_change(self, control: Any, action: Callable[[Any], None]) -> None:
        """Give `action` each value that a person gives to one of viser's inputs."""

        # A coroutine is called as the message arrives, before a frame can overwrite the value.
        async def changed(event: Any) -> None:
            value = control.value
            if event.client is not None:
                self.post(id(control), lambda: action(value))

        control.on_update(changed)

    def on_click(self, button: Any, action: Callable[[Any], None]) -> None:
        """Give `action` the browser in which `button` is clicked."""

        async def clicked(event: Any) -> None:
            self.post(object(), lambda: action(event.client))

        button.on_click(clicked)

    def close(self) -> None:
        with self._news:
            self._closed = True
            self._news.notify()
        if self._thread is not None:
            self._thread.join()

    def _run(self, frame: Callable[[], bool], fail: Callable[[Exception], None]) -> None:
        moving = False
        while True:
            with self._news:
                while not (self._posted or self._closed or moving):
                    self._news.wait()
                if self._closed:
                    return
                actions, self._posted = self._posted.values(), {}
            began, moving = time.monotonic(), False
            for action in actions:
                try:
                    action()
                except Exception as error:
                    fail(error)
            try:
                moving = frame()
            except Exception as error:
                fail(error)
            time.sleep(max(0.0, began + _FRAME_TIME - time.monotonic()))
