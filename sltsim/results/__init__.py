"""The cube format and the output directory."""
