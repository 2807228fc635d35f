# Input: files. Prints the id of each as it is on disk, with no conversion.
xargs -0 -r git hash-object --no-filters --
