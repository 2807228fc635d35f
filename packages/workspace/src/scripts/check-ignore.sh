# Input: paths. Prints those that are ignored.
git check-ignore -z --no-index --stdin || [ "$?" = 1 ]
