# Reducer: prints each order's number, customer name, city and cents.
# A customer must come before its orders: --key 1 --sort 2n.
BEGIN { FS = OFS = "\t" }

$2 == 0 { customer = $1 ""; name = $3; city = $4; next }
($1 "") == customer { print $2, name, city, $3; next }
{ print "reporter:counter:join,orders without a customer,1" > "/dev/stderr" }
