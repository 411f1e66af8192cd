"""The board: the pages in which agents find, confirm and correct tickets."""
