"""The trusted side: owns the expected values, the clock and the verdict."""

from gradkit.judge.judge import Judge

__all__ = ["Judge"]
