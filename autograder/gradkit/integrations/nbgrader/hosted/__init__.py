"""What runs inside nbgrader, once `gradkit export` has put it there."""
