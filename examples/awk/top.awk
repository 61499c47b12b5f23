# Reducer or combiner: keeps the first n lines of each key. Usage: awk -v n=N -f top.awk
BEGIN { FS = "\t" }

($1 "") != key { key = $1 ""; seen = 0 }
seen++ < n
