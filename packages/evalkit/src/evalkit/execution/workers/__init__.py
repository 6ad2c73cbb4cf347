"""Programs that run inside the confinement. They are copied there, and never imported here."""
