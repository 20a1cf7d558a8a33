- still: Equal neurons get equal gradients
  section: Breaking the symmetry
  caption: Neurons that start equal stay equal, however long they train.
  alt: After training, three hidden neurons still have the same weights and the same activation,
    0.74.

- still: In a dense layer each column
  section: Fan-in
  caption: One neuron's weights are one column, so the fan-in is the number of rows.
  alt: Five inputs lead to one of three neurons. Its weights are marked as one column of a
    table of 5 by 3.

- still: A variance of one over the fan-in
  section: Xavier initialisation
  caption: With Xavier's rule, the sums land where tanh has a slope.
  alt: A narrow histogram of sums lies inside the steep middle of the tanh curve. Only 3%
    of them are saturated.

- still: So double the weights' variance
  section: He initialisation
  caption: ReLU loses half of the values, and twice the variance makes up for it.
  alt: The negative half of a bell curve is greyed out. The positive half is widened until
    its mean square is 1 again.

- lab: lab_histograms
  section: He initialisation
  caption: The activations after 1, 4 and 10 layers, for four ways to start.
  alt: Unit Gaussian weights pin tanh at its extremes. Xavier's keep it spread out, but let
    ReLU fade to zero. He's keep ReLU's spread steady.

- lab: lab_saturation
  section: Xavier initialisation
  caption: Where the sums land, beside the slope of tanh.
  alt: With unit Gaussian weights, about nine sums in ten fall where tanh is flat. With Xavier's,
    3% do.
