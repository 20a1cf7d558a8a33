- still: Divide by their spread
  section: Batch normalisation
  caption: The worked example's four values, after subtracting their mean and dividing by their spread.
  alt: The values -1.4, -0.2, 0.2 and 1.4 lie close to zero on a number line that runs from -8 to 16.
- lab: lab_running_statistics
  section: Running statistics
  caption: The running mean of a generated feature whose true mean is 8, at three momenta.
  alt: >-
    Batch means scatter around 8. The running mean jumps about with them at momentum 0.5, settles
    within 30 batches at 0.9, and has reached only about 7 after 200 batches at 0.99.
- still: As always, the gradient is the sum
  section: Backward through batch norm
  caption: The three paths of the worked example, and their sum.
  alt: >-
    Three rows of four numbers, for the direct path, the mean and the spread, add up to 0.104,
    -0.128, -0.072 and 0.096.
- still: The second sample is ten times the first
  section: Layer normalisation
  caption: Layer norm treats each row by itself.
  alt: The rows 1, 7, 9, 15 and 10, 70, 90, 150 of a table both become -1.4, -0.2, 0.2, 1.4.
- still: Small weights now mean a small change
  section: Residual blocks
  caption: A residual block, with the worked example's values.
  alt: >-
    The input 1, 2 goes along a shortcut to a plus sign, and also through a branch of two dense layers
    with a ReLU between them. The branch gives 0.3, -0.3, and the sum is 1.3, 1.7.
- lab: lab_depth
  alt: >-
    Over twenty layers, the plain network's activations and gradients fall to a thousandth. With batch
    norm, layer norm or residual blocks, they stay level or grow.
- lab: lab_twenty_layers
  alt: >-
    Validation accuracy over five epochs. The plain network stays near 10%. The two normalised networks
    climb steadily, and the residual one passes 80% in its first epoch.
