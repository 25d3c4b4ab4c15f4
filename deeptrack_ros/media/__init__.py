"""Images in and out: files, cameras, encodings, drawing, and the generated demo scene."""
