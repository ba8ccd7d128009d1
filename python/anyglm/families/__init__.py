"""Response distributions, given the predictor z = x.theta."""
