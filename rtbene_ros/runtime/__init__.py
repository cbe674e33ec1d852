"""Finding model files and running them on a device."""
