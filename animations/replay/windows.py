"""Where sliding windows lie, along one axis."""


def window(position: int, size: int, stride: int) -> range:
    """The pixels under the window at this position."""
    return range(position * stride, position * stride + size)


def covering(pixel: int, positions: int, size: int, stride: int) -> list[int]:
    """The positions at which the window covers this pixel."""
    return [k for k in range(positions) if pixel in window(k, size, stride)]
