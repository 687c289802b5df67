"""The format of saved models: what is stored (`records`), as what (`codec`), and in which file."""
