"""What every imputer does around its method: it picks the columns, matches tables and makes fills legal."""
