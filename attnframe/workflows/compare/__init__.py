"""`compare`: from models and a data set to a folder of scores with a report."""
