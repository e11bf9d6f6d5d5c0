"""The schema and the parser of study and config files."""
