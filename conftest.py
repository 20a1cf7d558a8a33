"""The tests' environment. It is read before NumPy is imported."""

import os
import sysconfig

# Tests run side by side, and BLAS's threads would fight.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# nbgrader starts `alembic` by name, and the virtual environment need not be activated.
os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
