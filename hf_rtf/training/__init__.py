"""From labelled rows to a trained model, on transformers' Trainer."""
