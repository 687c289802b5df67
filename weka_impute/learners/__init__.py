"""Models that predict columns from other columns; imputers are built from them."""
