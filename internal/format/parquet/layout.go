package parquet

import "slices"

// A Style is a way to print rows.
type Style string

// The styles.
const (
	JSONLines Style = ""
	TSV       Style = "tsv"
	CSV       Style = "csv"
)

// A Constant is a column that has one value in all of a file's rows, and is not stored in it.
type Constant struct {
	Name string
	Text string `json:",omitempty"`
	// It is a string unless one of these is set.
	IsNull, IsNumber bool `json:",omitempty"`
}

// A Layout says what is printed of each row.
type Layout struct {
	Style Style
	// Columns, if set, are all that is read. One that the file lacks is null.
	Columns []Path
	// Enough, if Columns is not set, lets a row of JSON have only what these lead to, if the file
	// has all of them. Where it lacks one, whole rows show what it has in its place.
	Enough []Path
	// Constants follow the file's own columns, unless it has one of the same name.
	Constants []Constant
}

type itemKind int

const (
	scalarItem itemKind = iota
	objectItem
	arrayItem
	mappingItem
	variantItem
	// A memberItem is an object for which its one chosen member stands.
	memberItem
	constantItem
	// A hiddenItem is not printed. It tells where an object is, none of whose chosen members the file has.
	hiddenItem
)

// An item is a field as it is printed.
type item struct {
	kind itemKind
	name string
	// label is printed before it: a separator, and in an object its name.
	label string
	// The levels are its field's. A hiddenItem's repeats is that of the innermost list around it.
	defined, filled, repeats uint32
	// columns are all that are read below it, and lead is the first.
	lead     *column
	columns  []*column
	children []*item
	text     scalarText
	constant Constant
}

// A builder makes the items of a layout, with a column reader for each scalar.
type builder struct {
	Layout
	shared  *shared
	columns []*column
}

// row returns an object with an item for each top-level name or, in a flat style, each path.
func (b *builder) row(schema Schema) *item {
	top := fieldsOf(schema.Root.Children)
	byName := indexByName(top)
	row := &item{kind: objectItem}
	if b.Columns == nil && b.Style == JSONLines {
		b.Columns = b.enoughColumns(top)
	}
	pick := func(name string, below []Path) {
		constant := slices.IndexFunc(b.Constants, func(c Constant) bool { return c.Name == name })
		if byName[name] == nil && constant >= 0 && below == nil {
			b.add(row, name, &item{kind: constantItem, constant: b.Constants[constant]})
		} else {
			b.add(row, name, b.item(byName[name], below, 0))
		}
	}
	switch {
	case b.Columns == nil:
		for _, f := range top {
			b.add(row, f.name, b.item(f, nil, 0))
		}
		for _, c := range b.Constants {
			if byName[c.Name] == nil {
				pick(c.Name, nil)
			}
		}
	case b.Style == JSONLines:
		eachName(b.Columns, pick)
	default:
		for _, path := range b.Columns {
			eachName([]Path{path}, pick)
		}
	}
	for i := 0; b.Style != JSONLines && i < len(row.children); i++ {
		row.children[i].label = map[Style]string{TSV: "\t", CSV: ","}[b.Style][:min(i, 1)]
	}
	return row
}

// enoughColumns cuts each path of Enough short where it leaves the structs. It returns nil for all columns.
func (b *builder) enoughColumns(top []*field) (columns []Path) {
	for _, path := range b.Enough {
		depth, members := 0, top
		for ; depth < len(path) && members != nil; depth++ {
			byName := indexByName(members)
			f := byName[path[depth]]
			isConstant := depth == 0 && slices.ContainsFunc(b.Constants, func(c Constant) bool { return c.Name == path[0] })
			if f == nil && !isConstant || len(byName) < len(members) {
				return nil
			}
			if members = nil; f != nil && f.shape == object {
				members = f.children
			}
		}
		columns = append(columns, path[:depth])
	}
	return columns
}

func indexByName(fields []*field) map[string]*field {
	byName := make(map[string]*field, len(fields))
	for _, f := range slices.Backward(fields) {
		byName[f.name] = f
	}
	return byName
}

// eachName visits the first names of some paths in order, each with the rest of its paths. Those
// are nil if one path ends at the name, and so takes all below it.
func eachName(paths []Path, visit func(name string, below []Path)) {
	var names []string
	below := map[string][]Path{}
	for _, path := range paths {
		if below[path[0]] == nil {
			names = append(names, path[0])
		}
		below[path[0]] = append(below[path[0]], path[1:])
	}
	for _, name := range names {
		if slices.ContainsFunc(below[name], func(rest Path) bool { return len(rest) == 0 }) {
			below[name] = nil
		}
		visit(name, below[name])
	}
}

func (b *builder) add(to *item, name string, member *item) {
	member.name, member.label = name, `"`+string(appendEscapedJSON(nil, []byte(name)))+`":`
	if len(to.children) > 0 {
		member.label = "," + member.label
	}
	to.children = append(to.children, member)
}

// item returns what is printed of a field, which is all of it unless paths lead into it. The
// field lies within lists up to the given repetition level.
func (b *builder) item(f *field, paths []Path, within uint32) *item {
	if f == nil || paths != nil && f.members() == nil {
		return &item{kind: constantItem, constant: Constant{IsNull: true}}
	}
	it, first := &item{defined: f.defined, filled: f.filled, repeats: f.repeats}, len(b.columns)
	switch f.shape {
	case scalar:
		it.text = textOf(f.leaf)
		b.columns = append(b.columns, newColumn(f.leaf, b.shared))
	case array:
		it.kind, it.children = arrayItem, []*item{b.item(f.children[0], paths, f.repeats)}
	case mapping:
		halves := append(f.children[:len(f.children):len(f.children)], nil)
		it.kind, it.children = mappingItem, []*item{b.item(halves[0], nil, f.repeats), b.item(halves[1], nil, f.repeats)}
	case object:
		b.addMembers(it, f, paths, within)
	case variant:
		b.addMembers(it, f, nil, within)
		it.kind = variantItem
	}
	it.lead, it.columns = b.columns[first], b.columns[first:]
	return it
}

func (b *builder) addMembers(it *item, f *field, paths []Path, within uint32) {
	it.kind = objectItem
	if paths == nil {
		for _, member := range f.children {
			b.add(it, member.name, b.item(member, nil, within))
		}
		return
	}
	byName, first := indexByName(f.children), len(b.columns)
	eachName(paths, func(name string, below []Path) { b.add(it, name, b.item(byName[name], below, within)) })
	if len(b.columns) == first {
		b.columns = append(b.columns, newColumn(f.leaf, b.shared))
		it.children = append(it.children, &item{kind: hiddenItem, lead: b.columns[first], repeats: within})
	}
	if b.Style != JSONLines {
		it.kind, it.children[0].label = memberItem, ""
	}
}

// Header returns the first line of CSV that has these columns, without its end.
func Header(columns []Path) (line []byte) {
	for i, path := range columns {
		if i > 0 {
			line = append(line, ',')
		}
		if name := []byte(path.String()); needsQuotes(name, len(columns) == 1) {
			line = append(appendDoublingQuotes(append(line, '"'), name), '"')
		} else {
			line = append(line, name...)
		}
	}
	return line
}
