"""Who is who: descriptors of faces, the people that they belong to, names, and mere pictures."""
