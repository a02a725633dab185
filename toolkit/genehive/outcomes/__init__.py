"""What is predicted, and how answers are judged."""
