"""Every guess about English wording."""
