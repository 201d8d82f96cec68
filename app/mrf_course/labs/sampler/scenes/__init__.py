"""What each experiment shows."""
