- still: One remedy is dropout
  section: Dropout
  caption: At each training step, some neurons are switched off at random.
  alt: A network in which several hidden neurons, and all their edges, are dark.

- still: In training, the layer multiplies
  section: Dropout in training and prediction
  caption: At a drop rate of one half, the survivors are doubled.
  alt: Six inputs pass through a mask of zeros and twos. Three come out as zero, and three
    come out doubled.

- still: Charge for the absolute value
  section: The L1 penalty
  caption: The pull of L2 fades near zero, and that of L1 does not.
  alt: A parabola and a V. Close to zero, the parabola pulls a weight by 0.04, and the V still
    by 0.1.

- still: Then return the weights from the best
  section: Early stopping
  caption: Training stops after ten epochs without a new best, and the best weights are kept.
  alt: The training loss keeps falling, while the validation loss turns upwards. A line marks
    the stop, and an arrow the best epoch before it.

- lab: lab_overfitting
  alt: A straight line misses a wavy pattern, and a cubic follows it. A curve of degree 12
    hits the training points, and has the worst validation error.

- lab: lab_drop_rate
  alt: The training loss grows with the drop rate. The validation loss is lowest between 0.5
    and 0.8, and both shoot up at 0.95.

- lab: lab_penalties
  section: The L2 penalty
  caption: Thirty fitted weights, of which only three matter.
  alt: Without a penalty, all 30 weights are in use. L2 shrinks them all, and L1 sets nearly
    all of the useless ones to zero.

- lab: lab_early_stopping
  section: Early stopping
  caption: The validation loss turns round while the training loss keeps falling.
  alt: The validation loss is lowest shortly before the line where training stopped, and rises
    from then on. The training loss keeps falling.
