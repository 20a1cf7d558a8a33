from gradkit.authoring import Exercise, Mistake, call

totals = Exercise(
    "tripled_totals", "Totals", hints=["Slice."], needs=["triple"], parts=["rows", "columns"]
)
totals.idea("one row")(lambda rng: call(rng.normal(size=(1, 3)), 1))
totals.idea("several rows")(lambda rng: call(rng.normal(size=(rng.integers(3, 6), 2)), 1))
totals.idea("a step of 2 or more")(lambda rng: call(rng.normal(size=(7, 4)), rng.integers(2, 4)))


@totals.mistakes(
    no_step=Mistake("totals-ignore-step", "It ignores the step", "Some rows are to be skipped."),
    averages=Mistake("totals-average-rows", "It averages each row", "A total is a sum."),
)
def sloppy_totals(x, step, *, no_step=False, averages=False):
    kept = 3 * (x if no_step else x[::step])
    return kept.mean(axis=1) if averages else kept.sum(axis=1), kept.sum(axis=0)
