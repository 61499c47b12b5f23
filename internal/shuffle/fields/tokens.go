package fields

// Tokens walks through an array or object that a Picker has found to be valid.
type Tokens struct {
	scanner
	at int
}

// NewTokens starts at the opening bracket or brace.
func NewTokens(raw []byte) *Tokens { return &Tokens{scanner: scanner{line: raw}} }

// Next returns the next name or value. For an array or object that is only its start, after which
// come its contents and then a Missing value for its end.
func (t *Tokens) Next() (v Value) {
	for isBlank[t.peek(t.at)] || t.peek(t.at) == ',' || t.peek(t.at) == ':' {
		t.at++
	}
	switch t.peek(t.at) {
	case '[':
		v.Kind = Array
	case '{':
		v.Kind = Object
	case ']', '}':
	default:
		t.at = t.value(t.at, &node{own: []*Value{&v}}, 0)
		return v
	}
	t.at++
	return v
}

// PathsIn lists up to most of the paths to a valid record's values, for a message. It does not
// look into arrays.
func PathsIn(record []byte, most int) (paths []string) {
	tokens := NewTokens(record)
	var walk func(path string, listed bool)
	walk = func(path string, listed bool) {
		for name := tokens.Next(); name.Kind != Missing; name = tokens.Next() {
			value, inner := name, path
			if listed {
				value, inner = tokens.Next(), path+PathTo(string(name.Text()))
			}
			if listed && value.Kind != Object && len(paths) < most {
				paths = append(paths, inner)
			}
			if value.Kind == Object || value.Kind == Array {
				walk(inner, listed && value.Kind == Object)
			}
		}
	}
	if tokens.Next().Kind == Object {
		walk("", true)
	}
	return paths
}
