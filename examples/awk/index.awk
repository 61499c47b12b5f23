# Reducer: turns lines of word, file and count into one line a word, with FILE:COUNT for each file.
BEGIN { FS = "\t" }

NR == 1 || ($1 "") != word { word = $1 ""; printf "%s%s", (NR > 1 ? "\n" : ""), word }
{ printf "\t%s:%s", $2, $3 }
END { if (NR) print "" }
