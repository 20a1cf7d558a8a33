- drawing: shapes
  section: Shapes
  caption: The same three numbers, in three shapes.
  alt: The numbers 1, 2 and 6 as a plain vector, as a table with one row and as a table with
    one column.

- drawing: axes
  section: Axes
  caption: Entries of one colour are added together.
  alt: Summing the sales table along axis 0 gives 4, 6 and 14, one per column. Along axis
    1 it gives 9 and 15, one per row.

- drawing: broadcasting
  section: Broadcasting and keepdims
  caption: The grey entries are never stored. Broadcasting repeats the column.
  alt: The sales table is divided by a column of totals, 9 and 15, which is repeated three
    times to fit it.

- drawing: products
  section: Elementwise and matrix products
  caption: One product keeps the table's shape, and the other adds up each row.
  alt: The sales times the rates 2, 1 and 0.5, entry by entry, is a table of 2 by 3. Their
    matrix product is the two numbers 7 and 14.

- drawing: labels
  section: Indexing by label
  caption: Each row's label says which of its columns to take.
  alt: The labels 2, 0 and 1 pick 0.7, 0.5 and 0.3 from the three rows of a table of scores.

- lab: lab_shapes
  alt: A column of four forecast errors with a mean of 0.75, beside the 4 by 4 table that
    wrong shapes give, with a mean of 2.5.
