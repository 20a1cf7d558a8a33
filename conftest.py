"""Read before NumPy is imported. Tests run side by side, and BLAS's threads would fight."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
