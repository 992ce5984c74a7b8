"""The files that eye trackers export. A table is only declared. Any other file is first made into one."""
