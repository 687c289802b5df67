"""Files, frames and saved models, to and from a Table."""
