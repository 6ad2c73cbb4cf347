"""Every test example with every system's outputs, as the page's scripts read them."""
