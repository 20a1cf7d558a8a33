- drawing: tasks
  section: Two tasks from one data set
  caption: The target's digits are given the labels 0 to 4 too.
  alt: The digits 0 to 4 are the source task. The digits 5 to 9 are the target task, and are
    labelled 0 to 4.

- still: Only a few hundred parameters
  section: Replacing the head
  caption: The body is kept, and only the head starts from nothing.
  alt: A network whose first two layers, with 108,736 parameters, are kept. Its last layer,
    with 325, is new.

- still: A frozen layer is left out
  section: Freezing layers
  caption: With two layers frozen, only the head moves.
  alt: Three weights in a row all have gradients. The first two are boxed as frozen, and only
    the third has changed, from 3 to 4.

- lab: lab_transfer
  alt: Four ways to train reach about 60% with 10 examples, and about 85% with 100. With 1,000,
    training everything is best, and the head alone is worst.
