"""Reading graphs and embeddings from files, and model files."""
