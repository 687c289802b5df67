"""Work on a Dask cluster, and Dask frames. Dask is optional, and loads on first use."""
