- still: That row is the token's embedding
  section: Embeddings
  caption: Each token picks one row of the table.
  alt: The tokens 2, 0 and 2 pick the rows 5, 6 and 1, 2 and again 5, 6 from a table of three rows.
- still: Each token also offers a value
  section: Queries, keys and values
  caption: The worked example, from the query to the output.
  alt: >-
    A query and three keys give the scores 2, 0 and 1. These become the weights 0.67, 0.09 and 0.24,
    which average the values 10, 20 and 30 to 15.8.
- still: They get no weight at all
  section: The causal mask
  caption: The scores and the weights under the causal mask.
  alt: >-
    In a table of three by three scores, those above the diagonal are minus infinity. Their weights are
    zero, and each row of weights adds up to one.
- lab: lab_scaling
  alt: >-
    As the queries grow from 1 to 256 entries, the largest weight of a row rises to over 0.9 without the
    division by the root of their length, and stays near 0.25 with it.
- still: Each head gets its own block
  section: Splitting into heads
  caption: Two heads share the four features of three tokens.
  alt: The left two columns of a table go to head 1, and the right two to head 2.
- lab: lab_transformer
  section: A small transformer
  caption: The transformer's loss, and where its two heads look after training.
  alt: >-
    The loss falls to almost zero within 50 steps. In both heads' maps, the six tokens from the bar on
    look at the six digits in reverse order, which draws a rising diagonal.
