"""What comparison and tuning share: stored units of work, their folder, and study files."""
