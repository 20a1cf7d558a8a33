- still: Tanh is the same S
  section: Tanh
  caption: Tanh and its slope.
  alt: Tanh rises from minus 1 to 1 through the origin. Its slope is a bell that peaks at
    1.

- still: But tanh's tails are still flat
  section: ReLU
  caption: ReLU and its slope.
  alt: ReLU is flat at 0 for negative z, and then rises in a straight line. Its slope steps
    from 0 to 1.

- still: The leaky ReLU keeps
  section: Leaky ReLU
  caption: Samples on the left still have a small slope.
  alt: The leaky ReLU falls gently to the left of zero. Its slope steps from a small value
    to 1.

- still: Softplus rounds off
  section: Softplus
  caption: Softplus and its slope, which is the sigmoid.
  alt: Softplus looks like ReLU with its corner rounded off. Its slope is an S-shaped curve
    from 0 to 1.

- still: SELU dips below zero
  section: SELU
  caption: SELU and its slope.
  alt: SELU levels off below zero on the left, and is a straight line on the right. Its slope
    rises to a peak at zero, and then stays just above 1.

- still: On its way back, a gradient
  section: Vanishing gradients
  caption: At best, each sigmoid passes on a quarter of the gradient.
  alt: Bars show a gradient of 1 shrinking to 0.25, 0.062, 0.016, 0.004 and 0.001 on its way
    back through five sigmoids.

- still: Divide by the total
  section: Softmax
  caption: From logits to probabilities, in two steps.
  alt: The logits 1, 2 and 3 become the exponentials 2.72, 7.39 and 20.09, and then the probabilities
    0.09, 0.24 and 0.67.

- still: It adds up to zero
  section: The backward pass of softmax
  caption: The arriving gradient loses its weighted average, and is then scaled by the probabilities.
  alt: The gradients 1, 0 and minus 1 become 1.58, 0.58 and minus 0.42, and then 0.14, 0.14
    and minus 0.28, which add up to zero.

- lab: lab_zero_centred
  alt: With inputs from sigmoids, the gradients of two weights always share their sign. With
    inputs from tanh they point in every direction.

- lab: lab_dead_relus
  alt: As the bias falls from minus 1 to minus 5, the number of dead ReLUs grows from none
    to all 100. No leaky ReLU dies.

- lab: lab_vanishing_gradients
  section: Tanh
  caption: The activations of this unit, their slopes, and the gradient that survives 20 layers.
  alt: Six activations and their slopes. Over 20 layers the gradient shrinks about a trillion
    times with the sigmoid, and far less with tanh, ReLU or SELU.

- lab: lab_softmax
  section: Softmax
  caption: Shifting the logits changes nothing, but scaling them does.
  alt: The probabilities 0.09, 0.24 and 0.67 stay the same when 1000 is added to the logits.
    Smaller logits even them out, and larger ones give one class 0.98.
