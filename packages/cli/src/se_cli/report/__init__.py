"""Tables, charts and pages. Nothing here prints."""
