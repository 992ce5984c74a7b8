"""`explore`: a page on which a pipeline is tuned by hand, and its stages are watched at work."""
