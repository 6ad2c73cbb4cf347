"""What a study is: its file, its presets, and the cells that follow from them."""
