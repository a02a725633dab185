"""What users ask for: select, compare, tune and study files."""
