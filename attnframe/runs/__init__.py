"""A pipeline, its results, and a run of it over many stimuli into a folder."""
