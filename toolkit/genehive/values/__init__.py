"""What expression values are, and arithmetic on whole samples."""
