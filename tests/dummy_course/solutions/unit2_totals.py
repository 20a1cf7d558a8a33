# %% [markdown]
# ## Totals

# %%
from unit1_scaling import triple


# %%
def tripled_totals(x, step):
    """The tripled row sums and column sums of every `step`-th row."""
    ### BEGIN SOLUTION
    kept = triple(x)[::step]
    return kept.sum(axis=1), kept.sum(axis=0)
    ### END SOLUTION
