- drawing: digits
  section: Training, validation and test data
  caption: Four of each digit from MNIST, by LeCun, Cortes and Burges.
  alt: Forty handwritten digits, in ten columns from 0 to 9. They differ in slant, thickness
    and style.

- still: Sort them by truth and by prediction
  section: The confusion matrix
  caption: An invented lender is right about 92 of 100 loans, and still misses most defaults.
  alt: A table of truth against prediction holds 90 and 5 for loans that are repaid, and 3
    and 2 for loans that default.

- still: The task fixes both ends
  section: Building the network
  caption: The task fixes both ends of the network.
  alt: A handwritten 5 enters a network of 784 inputs, 256 hidden neurons and 10 outputs.

- still: Then the next batch, and the next
  section: The training loop
  caption: The loss is noisy, but it falls fast.
  alt: A mini-batch of digits enters the network. Over 150 steps the loss falls from above
    2 to about 0.3.

- lab: lab_depth_and_width
  alt: Accuracy climbs from about 75% with 4 neurons to over 95% with 256. The first hidden
    layer adds several points, and further ones little.

- lab: lab_activations
  alt: Over eight epochs ReLU reaches about 95% and tanh 94%. The sigmoid stays below 92%.

- lab: lab_errors
  alt: A confusion matrix with about 98% of the test digits on its diagonal, beside twelve
    misread digits, most of them badly written.
