- still: Feel again, and step again
  section: Gradient descent
  caption: The steps shorten as the ground flattens.
  alt: Dots descend the side of a parabola, closer and closer together as they near the bottom.

- still: A random mini-batch is like a poll
  section: Mini-batches and epochs
  caption: Each mini-batch points roughly the way that the whole data set does.
  alt: On a contour map, several arrows scatter around the one that points straight downhill.
    Beside it, a few of many samples are marked.

- still: Pushes across the ravine cancel
  section: Momentum
  caption: Pushes across the ravine cancel, and pushes along it add up.
  alt: In a long narrow valley, gradient descent zigzags and stops short. Momentum swings
    less often, and reaches the lowest point.

- still: Dividing by the typical size
  section: Adam
  caption: Adam gives steep and flat directions equal steps.
  alt: Gradients of 4 along the ravine and 50 across it both become steps of 0.3.

- still: So cut the rate every few epochs
  section: Step decay
  caption: Long steps travel, and short ones settle.
  alt: A noisy path settles at the centre of a contour map, while the learning rate falls
    like a staircase.

- lab: lab_learning_rate
  section: Gradient descent
  caption: Eight steps down a bowl, at three learning rates.
  alt: At the rate 0.02 the steps crawl, at 0.3 they reach the bottom of the bowl, and at
    1.05 they bounce ever higher.

- lab: lab_paths
  section: Momentum
  caption: Three optimisers in one ravine.
  alt: Gradient descent zigzags and stops short of the lowest point. Momentum reaches it in
    wide swings, and Adam in a smooth curve.

- lab: lab_default_risk
  alt: The loss falls slowly with full batches, and at once but noisily with small ones. With
    step decay it falls at once and stays low.
