- still: A 1 marks the true class
  section: One-hot targets
  caption: Six labels as one-hot rows.
  alt: A table with ten columns. The row of each label holds a 1 in that label's column, and
    zeros elsewhere.

- still: Charge each error half
  section: Squared error
  caption: Each point's error, and what it costs.
  alt: Vertical lines join points to a flat prediction. Beside them, each error sits on a
    parabola.

- still: The absolute error charges
  section: Absolute error
  caption: Three bad records hardly move the line.
  alt: A line follows the main crowd of points and ignores three far below it. The cost of
    an error is V-shaped.

- still: Huber's loss takes
  section: Huber loss
  caption: Huber's loss is a square nearby, and a line far out.
  alt: A curve that follows a parabola between minus 1 and 1, and goes on in straight lines
    beyond.

- still: That is binary cross-entropy
  section: Binary cross-entropy
  caption: Five of twenty loans defaulted, so the loss is lowest at 0.25.
  alt: Twenty bars show the probability given to each outcome. The loss is a valley whose
    lowest point, 0.562, lies at p = 0.25.

- still: The loss is minus its logarithm
  section: Categorical cross-entropy
  caption: Only the probability of the true class counts.
  alt: The true class has the probability 0.7, which costs 0.36 on a curve that climbs steeply
    as the probability nears zero.

- still: Take both steps as one
  section: Softmax and cross-entropy together
  caption: The gradient is predicted minus observed.
  alt: The logits minus 1, 2 and 0.5 give the probabilities 0.04, 0.79 and 0.18. The first
    class is true, so the gradients are minus 0.96, 0.79 and 0.18.

- lab: lab_outliers
  section: Squared error
  caption: What an error costs under three losses, and the line that each of them fits.
  alt: Squared error grows fastest. Three outliers drag its line far from the true slope of
    1.2, while the absolute and Huber losses stay close.

- lab: lab_likelihood
  section: Binary cross-entropy
  caption: The likelihood peaks where the cross-entropy is lowest.
  alt: The likelihood has its peak, and the cross-entropy its valley, at a default probability
    of 0.25.

- lab: lab_confident_mistakes
  alt: For a confident mistake, cross-entropy keeps a gradient of size 1, while that of squared
    error falls to zero.
