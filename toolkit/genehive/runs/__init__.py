"""The engine of every command: prepared samples, stored fits, workers, folders and tracking."""
