"""The values of the study key `method`. All code that a task runs is here or in a lower layer."""
