package parquet

import (
	"slices"
	"strings"
)

type shape int

const (
	scalar shape = iota
	object
	array
	mapping
	variant
)

// A field is a value as a reader thinks of it, where the schema spells a list or a map with
// groups that only hold it together.
type field struct {
	name  string
	shape shape
	// leaf is a scalar's own, or else the first below the field.
	leaf *Node
	// An entry whose definition level is under defined is a null. For an array or a mapping, one
	// under filled has no items, and one whose repetition level is repeats starts another item.
	defined, filled, repeats uint32
	// children are an object's members, an array's item, or a mapping's key and perhaps its value.
	children []*field
}

// fieldOf returns nil for a group without columns, of which a file stores nothing.
func fieldOf(node *Node) *field {
	if node.Repetition != Repeated || node.parent == nil {
		return occurrenceOf(node)
	}
	return collection(array, node.Name, node.defined-1, node, occurrenceOf(node))
}

// occurrenceOf returns the field for one occurrence of a node, even of a repeated one.
func occurrenceOf(node *Node) *field {
	if node.Type != Group {
		return &field{name: node.Name, leaf: node, defined: node.defined}
	}
	if len(node.Children) == 1 && node.Children[0].Repetition == Repeated && node.parent != nil {
		switch inner, meaning := node.Children[0], node.Annotation.Meaning; {
		case meaning == List && isItemItself(inner):
			return collection(array, node.Name, node.defined, inner, occurrenceOf(inner))
		case meaning == List:
			return collection(array, node.Name, node.defined, inner, fieldOf(inner.Children[0]))
		case meaning == Map && (len(inner.Children) == 1 || len(inner.Children) == 2):
			return collection(mapping, node.Name, node.defined, inner, fieldsOf(inner.Children)...)
		}
	}
	members := fieldsOf(node.Children)
	if len(members) == 0 {
		return nil
	}
	f := &field{name: node.Name, shape: object, leaf: members[0].leaf, defined: node.defined, children: members}
	if node.Annotation.Meaning == Variant && isVariant(members) {
		f.shape = variant
	}
	return f
}

// isItemItself tells the two-level lists of older writers from those that wrap each item in a group.
func isItemItself(repeated *Node) bool {
	return len(repeated.Children) != 1 || repeated.Children[0].Repetition == Repeated ||
		repeated.Name == "array" || repeated.Name == repeated.parent.Name+"_tuple"
}

func collection(shape shape, name string, defined uint32, repeated *Node, children ...*field) *field {
	if len(children) == 0 || children[0] == nil {
		return nil
	}
	return &field{name, shape, children[0].leaf, defined, repeated.defined, repeated.repeated, children}
}

func fieldsOf(nodes []*Node) (fields []*field) {
	for _, node := range nodes {
		if f := fieldOf(node); f != nil {
			fields = append(fields, f)
		}
	}
	return fields
}

// members returns those of an object, or of the objects in an array.
func (f *field) members() []*field {
	switch f.shape {
	case array:
		return f.children[0].members()
	case object:
		return f.children
	}
	return nil
}

// A Path names a column, and then members of the structs in it. It leads through lists.
type Path []string

func (p Path) String() string { return strings.Join(p, ".") }

// Names returns those of the top-level columns.
func (s Schema) Names() (names []string) {
	for _, f := range fieldsOf(s.Root.Children) {
		names = append(names, f.name)
	}
	return names
}

// Find returns the path that each name with dots stands for, or nil. A column's own name may have dots too.
func (s Schema) Find(names []string) []Path {
	top, paths := fieldsOf(s.Root.Children), make([]Path, len(names))
	for i, name := range names {
		paths[i] = find(top, name)
	}
	return paths
}

func find(fields []*field, name string) Path {
	if slices.ContainsFunc(fields, func(f *field) bool { return f.name == name }) {
		return Path{name}
	}
	for _, f := range fields {
		if rest, below := strings.CutPrefix(name, f.name); below && strings.HasPrefix(rest, ".") {
			if path := find(f.members(), rest[1:]); path != nil {
				return append(Path{f.name}, path...)
			}
		}
	}
	return nil
}

// Paths lists what Find can find, leaving out the structs themselves.
func (s Schema) Paths() []string { return appendPaths(nil, "", fieldsOf(s.Root.Children)) }

func appendPaths(paths []string, prefix string, fields []*field) []string {
	for _, f := range fields {
		if members := f.members(); members != nil {
			paths = appendPaths(paths, prefix+f.name+".", members)
		} else {
			paths = append(paths, prefix+f.name)
		}
	}
	return paths
}
