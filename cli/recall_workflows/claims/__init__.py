"""Recording, changing and explaining claims."""
