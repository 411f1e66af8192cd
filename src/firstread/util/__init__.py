"""Text, files, statistics and progress. Nothing here knows about tickets."""
