# Reducer: prints each session's user, start, length in seconds, pages and first page.
# Each user's requests must come in order of time: --key 1 --sort 2n.
BEGIN { FS = OFS = "\t"; longest_pause = 30 * 60 }

# Appending "" compares users as text; as numbers, 1 and 1.0 would be one user.
NR == 1 || ($1 "") != user || $2 - end > longest_pause {
    report()
    user = $1 ""; start = $2; time = $3; path = $4; pages = 0
}
{ end = $2; pages++ }
END { report() }

function report() { if (pages) print user, time, end - start, pages, path }
