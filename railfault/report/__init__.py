"""What a run shows and leaves behind: tables, figures, the list to act on, and the pages made from them."""
