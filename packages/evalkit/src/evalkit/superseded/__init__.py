"""Methods that later releases replaced. Only verifying an older bundle uses them."""
