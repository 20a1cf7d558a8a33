"""Limits how often each learner may ask for something cheap."""

import threading
import time
from collections import Counter


class Pacing:
    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._began = time.monotonic()
        self._asked = Counter[int]()
        self._counting = threading.Lock()

    def admits(self, learner_id: int) -> bool:
        with self._counting:
            if (now := time.monotonic()) - self._began >= 60:
                self._began, self._asked = now, Counter()
            self._asked[learner_id] += 1
            return self._asked[learner_id] <= self._per_minute
