"""Listing a venue's papers, and downloading the open-access ones."""
