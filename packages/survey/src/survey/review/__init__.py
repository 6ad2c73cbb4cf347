"""What people decide about papers."""
