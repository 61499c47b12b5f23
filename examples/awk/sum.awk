# Reducer or combiner: sums field 2 for each key.
BEGIN { FS = "\t" }

# Appending "" compares keys as text; as numbers, 1 and 1.0 would be one key.
NR == 1 || ($1 "") != key { flush(); key = $1 ""; total = 0; open = 1 }
{ total += $2 }
END { flush() }

function flush() { if (open) printf "%s\t%.0f\n", key, total }
