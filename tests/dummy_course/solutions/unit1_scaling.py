# %% [markdown]
# ## Scaling

# %%
import numpy as np


# %%
def triple(x):
    """Three times each entry."""
    ### BEGIN SOLUTION
    return np.multiply(x, 3)  # CANARY-SOLUTION
    ### END SOLUTION


# %%
def negate(x):
    """Minus each entry."""
    ### BEGIN SOLUTION
    return np.negative(x)
    ### END SOLUTION


# %% [markdown]
# **Your answer (why_triple):**
#
# ### BEGIN SOLUTION
# Because three copies are added.
# ### END SOLUTION
