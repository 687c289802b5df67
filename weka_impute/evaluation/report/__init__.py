"""HTML reports and SVG plots. Matplotlib loads when the first plot is drawn."""
