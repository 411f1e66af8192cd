"""Every change to stored tickets. Each step is one transaction, and is safe to run again."""
