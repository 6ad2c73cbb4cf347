"""What a training writes into its folder."""
