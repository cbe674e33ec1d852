"""Reading, drawing on and writing pictures and videos."""
