"""Results as pages and figures. Only ``figures`` loads Matplotlib."""
