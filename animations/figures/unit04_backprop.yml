- still: The product is exactly the slope
  section: The chain rule
  caption: Along the path from one weight to the loss, the local slopes multiply.
  alt: A chain of six values from a weight to the loss. The slopes 2, 0.197, 2, 0.248 and
    minus 0.548 multiply to minus 0.107, which is also the measured slope.

- still: Every hidden neuron does the same
  section: The dense layer
  caption: One matrix product serves all three neurons.
  alt: Two inputs feed three neurons. Beside them, the row of inputs times a 2 by 3 table
    of weights, plus the biases, gives 0, 1 and minus 1.

- still: Its slope is this weight's gradient
  section: Checking a gradient numerically
  caption: Move one weight, and the loss moves along a curve. Its slope is the gradient.
  alt: One weight of a small network is marked. The loss falls as that weight grows, with
    a tangent of slope minus 0.107.

- still: The next layer repeats
  section: The 2-3-1 network
  caption: The worked example, with weights on the edges and biases below the neurons.
  alt: The inputs 1 and 2 give the hidden activations 0.50, 0.73 and 0.27, and the prediction
    0.45.

- still: A bias is added directly
  section: Backward through the 2-3-1 network
  caption: A weight's gradient is the value that went in, times the gradient that came back.
  alt: The same network with a gradient on every edge. The output's minus 0.136 becomes minus
    0.034, 0.027 and minus 0.053 at the hidden neurons.

- lab: lab_two_passes
  section: The 2-3-1 network
  caption: The worked example, forward and backward.
  alt: The 2-3-1 network twice, first with its weights and activations and a loss of 0.150,
    and then with their gradients.

- lab: lab_universal_approximation
  alt: Networks of 3, 8 and 30 neurons follow a wavy curve with straight pieces. The largest
    error falls from 1.32 to 0.02.

- lab: lab_deep_against_wide
  alt: A wide and a deep network both part two spirals, but the deep one's loss falls about
    five times sooner.
