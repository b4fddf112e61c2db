grep -x 42 answer
