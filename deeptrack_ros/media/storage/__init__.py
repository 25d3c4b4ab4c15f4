"""One reader for each format of a bag's files. Each reads what is sound, and writes nothing."""
