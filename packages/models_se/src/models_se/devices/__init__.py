"""Choosing a device, placing a network on it, and its memory."""
