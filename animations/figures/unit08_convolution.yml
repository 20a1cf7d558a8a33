- still: But an edge is local
  section: Why a dense layer fails on images
  caption: One small window of weights can serve every place in the image.
  alt: A neuron reads only a small square of a handwritten 7.

- still: Slide one step, and repeat
  section: Sliding a filter
  caption: Each output is one window times the filter, added up.
  alt: A 3 by 3 filter lies on the lower right of a 4 by 4 image. Its nine products add up
    to 4, the last entry of the feature map 4, 3, 2, 4.

- still: So count the whole steps
  section: Stride, padding and output size
  caption: Count the whole steps, and add one for the first window.
  alt: A window of 3 takes three steps of 2 along a padded row of 8 pixels. A fourth step
    would cross the edge, so there are 4 outputs.

- still: More filters make more maps
  section: Channels and parameter sharing
  caption: Each filter reaches through all the channels, and makes one map.
  alt: The red, green and blue channels of a picture pass through filters of 76 parameters
    each. Ten filters make a stack of ten maps.

- still: A pixel that lies in two windows
  section: The convolution's backward pass
  caption: A pixel that lies in two windows collects from both.
  alt: For the pixels 1, 2, 3 and the filter 10, 20, the shares of two outputs add up to the
    gradients 10, 40, 40 for the pixels, 5, 8 for the filter and 3 for the bias.

- lab: lab_feature_maps
  section: Sliding a filter
  caption: Four filters, and what each finds in a digit.
  alt: Filters for vertical edges, horizontal edges, diagonal strokes and blur, each above
    its maps of a handwritten 7 at strides 1 and 2.

- lab: lab_receptive_field
  alt: Over four layers, the patch that one neuron sees grows from 3 to 9 pixels across at
    stride 1, and to 31 at stride 2.
