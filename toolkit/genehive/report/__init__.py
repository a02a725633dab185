"""Results as pages and figures. Importing any of this loads Matplotlib and Jinja."""
