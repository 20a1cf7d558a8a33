"""What runs inside another grader, once `gradkit export` has put it there."""
