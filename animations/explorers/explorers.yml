# Each stands at the end of its section. docs/figures.md says how to write one.
- name: passes
  unit: unit04_backprop
  section: Backward through the 2-3-1 network
  title: Step through your two passes
- name: playground
  unit: unit05_optimisation
  section: Adam
  title: Train a network with your optimisers
- name: playground
  unit: unit06_initialisation
  section: He initialisation
  title: Try your starting weights on a network
- name: playground
  unit: unit07_regularisation
  section: Dropout in training and prediction
  title: Train a network with your dropout
- name: convolution
  unit: unit08_convolution
  section: The convolution's forward pass
  title: Slide your convolution over a digit
- name: pooling
  unit: unit09_pooling
  section: Max pooling
  title: Slide your pooling over a digit
- name: digit
  unit: unit11_mnist_cnn
  section: The network
  title: Draw a digit, and watch your network read it
