# Prints one proposal for each of the first three changed files that hold a conflict marker.
cd "$MUSE_WORKSPACE" || exit
git diff HEAD --check |
	sed -n 's/:[0-9]*: leftover conflict marker$//p' | uniq | head -n 3 |
	sed 's/[\\"]/\\&/g; s/.*/{"text": "& still has merge conflict markers. Resolve them before you go on."}/'
