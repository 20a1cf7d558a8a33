- still: Instead, copy every window
  section: Windows as rows
  caption: Every window becomes one row of the table.
  alt: The last 2 by 2 window of a 3 by 3 image is marked, and so is the row 5, 6, 8, 9 that
    it becomes.

- still: Then col2im adds each row
  section: Rows back to images
  caption: Each row is added back onto its window, so overlaps add up.
  alt: Four rows of 1, 0, 0, 2 are added onto a 3 by 3 image. The centre, which lies in every
    window, collects 3.

- still: One matrix product now does
  section: Convolution as a matrix product
  caption: One matrix product does every window.
  alt: The table of windows times the filter's column gives 11, 14, 20 and 23, which fold
    into a map of 2 by 2.

- still: Their largest entries are the output
  section: Pooling without loops
  caption: Four slices hold the four corners of every window.
  alt: A 4 by 4 image is split into four tables of 2 by 2. Their largest entries are 6, 8,
    3 and 4.

- still: Flattened, they feed two dense layers
  section: The network
  caption: A digit on its way through the trained network.
  alt: A 7 becomes 8 feature maps and then 16, smaller at each step. Two dense layers then
    give the digit 7 nearly all of the probability.

- still: A pool hands it to the winners
  section: Backpropagation through the network
  caption: The gradient takes the same way back.
  alt: The layers of the network, each filled with its gradient. Before a pool, only scattered
    single pixels have any.

- lab: lab_loops_against_vectorised
  alt: The seconds per epoch of eight layers, with loops and without. The backward pass of
    pooling gains the most.

- lab: lab_learned_filters
  alt: Eight filters before and after training, their change, which forms bands, and their
    responses to a 7.

- lab: lab_weights_and_work
  section: The network
  caption: Where the network's weights are, and where its work is.
  alt: The first dense layer holds most of the weights, but the two convolutions do most of
    the multiplications.
