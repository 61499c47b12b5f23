# Mapper: turns "TIME USER METHOD PATH STATUS" into user, seconds since 1970, time and path.
BEGIN { OFS = "\t" }

NF != 5 || split($1, t, /[-T:Z]/) != 7 {
    print "reporter:counter:sessions,malformed lines,1" > "/dev/stderr"
    next
}
{ print $2, sprintf("%.0f", days(t[1] + 0, t[2] + 0, t[3] + 0) * 86400 + t[4] * 3600 + t[5] * 60 + t[6]), $1, $4 }

# Not every awk has mktime. Counting years from March puts the leap day last.
function days(year, month, day) {
    if (month < 3) { year--; month += 12 }
    return 365 * year + int(year / 4) - int(year / 100) + int(year / 400) + int((153 * (month - 3) + 2) / 5) + day - 719469
}
