# Mapper for a CSV of customers: prints id, 0, name and city. The 0 sorts before any order.
BEGIN { OFS = "\t" }

# A line break inside quotes becomes a space, and the record goes on.
{ if (quoted) field[n] = field[n] " "; else { split("", field); n = 1 } }
{ scan($0) }
quoted || $0 == "" { next }
!header++ { for (i = 1; i <= n; i++) column[field[i]] = i; next }
{ print field[column["id"]], 0, field[column["name"]], field[column["city"]] }

function scan(line,    i, c) {
    for (i = 1; i <= length(line); i++) {
        c = substr(line, i, 1)
        if (quoted && c == "\"" && substr(line, i + 1, 1) == "\"") { field[n] = field[n] c; i++ }
        else if (c == "\"" && (quoted || field[n] == "")) quoted = !quoted
        else if (c == "," && !quoted) n++
        else field[n] = field[n] (c == "\t" ? " " : c)
    }
}
