# Arguments: "--no-filters" or "--filters".
# Input: files. Prints the id of each.
xargs -0 -r git hash-object "$1" --
