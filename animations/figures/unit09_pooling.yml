- still: Move on by the stride
  section: Max pooling
  caption: Each window keeps only its largest value.
  alt: A table of 4 by 4 with the largest value of each quarter circled. The pooled table
    holds 6, 8, 3 and 4.

- still: Each is routed to the winner
  section: The pooling backward pass
  caption: Each gradient goes back to the winner of its window.
  alt: The gradients 10, 20, 30 and 40 land where the four largest values were. Every other
    entry gets zero.

- still: Flattening writes the maps out
  section: From feature maps to a dense layer
  caption: The maps are written out row by row, one channel after another.
  alt: Three maps of 2 by 2 become one row of the numbers 1 to 12, which feeds a dense layer.

- lab: lab_shifts
  section: Max pooling
  caption: Pooling loses detail, and makes a small shift matter less.
  alt: A feature map of a 7 grows coarser with 2 by 2 and 4 by 4 pooling. The coarser it is,
    the less it changes when the digit shifts.
