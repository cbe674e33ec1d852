"""Finding faces, fitting landmarks to them and following them over time."""
