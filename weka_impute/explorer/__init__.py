"""The Python side of the WEKA package: its worker, the generator of its editors, and its installer."""
