"""From an example to messages, and from a reply to an answer and its cost. Nothing here asks."""
