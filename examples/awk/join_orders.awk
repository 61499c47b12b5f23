# Mapper for orders in JSON Lines: prints customer, order number (from 1) and cents.
# It reads only flat objects of whole numbers; for any other JSON, use jq or Python.
BEGIN { OFS = "\t" }

NF { print number("customer"), number("order"), number("cents") }

function number(name,    found) {
    if (!match($0, "\"" name "\" *: *-?[0-9]+")) {
        print "no whole number named " name " in: " $0 > "/dev/stderr"
        exit 1
    }
    found = substr($0, RSTART, RLENGTH)
    sub(/.*: */, "", found)
    return found
}
