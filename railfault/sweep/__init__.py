"""The command: configs in, executed notebooks and summaries out."""
