"""What some changes need of the others: the imports and definitions that their lines use."""
