"""A branch for each agent: starting one, moving own lines onto it, and putting it into the files or taking it out."""
