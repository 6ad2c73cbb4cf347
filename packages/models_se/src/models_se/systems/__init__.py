"""What predicts: fine-tuned, prompted and embedding models."""
