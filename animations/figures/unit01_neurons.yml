- still: With collateral, z is exactly
  section: The perceptron
  caption: Three weighted answers and a bias add up to exactly zero, so the neuron just fires.
  alt: Income, collateral and missed payments feed one neuron with the weights 3, 2 and minus
    2. With the bias of minus 3 the total is 0, and the loan is approved.

- still: The slope is always the height
  section: The sigmoid's gradient
  caption: The slope is the height below the point, times the gap above it.
  alt: An S-shaped curve with a tangent at z = 2, where its height is 0.88. Below it is the
    bell-shaped slope, which is 0.105 there.

- still: That is logistic regression
  section: Logistic regression
  caption: Generated borrowers, with one line of equal risk.
  alt: Borrowers by debt and years in the job. A straight line cuts off the corner with much
    debt and few years, where most defaults lie.

- still: Straight lines stay straight
  section: Layers, and why they need an activation
  caption: Without an activation, two layers do no more than one.
  alt: Two rings of points on a grid that is turned and stretched but still straight. A network
    of two layers is marked equal to one of a single layer.

- still: Now a flat plane slips
  section: Lifting the data
  caption: Three hidden neurons lift the outer ring, and a plane fits between the two.
  alt: In three dimensions the inner ring lies low and the outer ring high, with a flat plane
    between them.

- lab: lab_loan_decision
  alt: A bar of points for each of eight applicants. The three that reach the threshold of
    3 are approved.

- lab: lab_sigmoid
  section: The sigmoid
  caption: The sigmoid smooths the step, so it has a slope everywhere.
  alt: A step and the S-shaped sigmoid both rise from 0 to 1. The sigmoid's slope is a bell
    that peaks at 0.25.

- lab: lab_default_risk
  section: Logistic regression
  caption: A neuron's lines of equal risk are straight.
  alt: Generated borrowers, crossed by three parallel lines of equal risk. Beside them, predicted
    risk closely matches the share that defaulted.

- lab: lab_rings
  alt: A straight line cuts through two rings of points, and gets only about six in ten right.

- lab: lab_lift
  alt: A closed curve parts the two rings exactly. Beside it, the same points in three dimensions
    lie on either side of a plane.
