"""Whatever answers examples: a fine-tuned model, a prompted one, a file, or a plugin."""
