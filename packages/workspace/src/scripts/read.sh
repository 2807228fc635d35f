# Arguments: a blob's id. Prints its content.
git cat-file blob "$1"
