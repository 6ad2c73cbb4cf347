"""New datasets from code or from other datasets: mined, mixed, split and transformed."""
