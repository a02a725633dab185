"""The predictor that is validated and shipped, its rules and its stored form."""
