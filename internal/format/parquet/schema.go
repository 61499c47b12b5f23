package parquet

// A Schema is a file's tree of columns, as it was written.
type Schema struct {
	Root *Node
	// Leaves are the columns that hold values, in the order of each row group's chunks.
	Leaves []*Node
}

// A Node is a column of values, or a group of other nodes.
type Node struct {
	Name       string
	Repetition Repetition
	Type       Type
	// Length is that of each FixedBytes value.
	Length     int
	Annotation Annotation
	Children   []*Node

	parent *Node
	// leaf is the node's index in Schema.Leaves, if it has one.
	leaf int
	// defined and repeated are its definition and repetition levels: how many nodes
	// from the root down to it are not required, and how many are repeated.
	defined, repeated uint32
}

// A Repetition says how often a node occurs in its parent.
type Repetition int

// The repetitions, by their numbers in a file.
const (
	Required Repetition = iota
	Optional
	Repeated
)

// A Type says how values are stored.
type Type int

// The types, by their numbers in a file. A Group has no values of its own.
const (
	Group Type = iota - 1
	Boolean
	Int32
	Int64
	Int96
	Float
	Double
	Bytes
	FixedBytes
)

// An Annotation says what a node's values mean. Parquet calls it the logical type.
type Annotation struct {
	Meaning Meaning
	// Scale is the number of decimals of a Decimal, or of a second in a Time or Timestamp.
	Scale     int
	Precision int // of a Decimal
	Bits      int // of an Integer
	Unsigned  bool
	UTC       bool
}

// A Meaning is the kind of an Annotation.
type Meaning int

// The meanings, by their numbers in a file's LogicalType. Interval has the number reserved for it.
const (
	None Meaning = iota
	String
	Map
	List
	Enum
	Decimal
	Date
	Time
	Timestamp
	Interval
	Integer
	Null
	JSON
	BSON
	UUID
	Float16
	Variant
)

// convertedTypes are the annotations of older writers, by their numbers.
var convertedTypes = [...]Annotation{
	{Meaning: String}, {Meaning: Map}, {Meaning: Map}, {Meaning: List}, {Meaning: Enum}, {Meaning: Decimal}, {Meaning: Date},
	{Meaning: Time, Scale: 3}, {Meaning: Time, Scale: 6},
	{Meaning: Timestamp, Scale: 3, UTC: true}, {Meaning: Timestamp, Scale: 6, UTC: true},
	{Meaning: Integer, Bits: 8, Unsigned: true}, {Meaning: Integer, Bits: 16, Unsigned: true},
	{Meaning: Integer, Bits: 32, Unsigned: true}, {Meaning: Integer, Bits: 64, Unsigned: true},
	{Meaning: Integer, Bits: 8}, {Meaning: Integer, Bits: 16}, {Meaning: Integer, Bits: 32}, {Meaning: Integer, Bits: 64},
	{Meaning: JSON}, {Meaning: BSON}, {Meaning: Interval},
}

func (n *Node) path() string {
	if n.parent == nil || n.parent.parent == nil {
		return n.Name
	}
	return n.parent.path() + "." + n.Name
}

// width returns the bytes of each value, or 0 for Bytes. A Boolean is handed on as one byte.
func (n *Node) width() int {
	return [...]int{Boolean: 1, Int32: 4, Int64: 8, Int96: 12, Float: 4, Double: 8, Bytes: 0, FixedBytes: n.Length}[n.Type]
}

const (
	// A schema is read before any budget is divided, so its size has a limit of its own.
	mostSchemaMemory = 16 << 20
	nodeMemory       = 256
	mostNesting      = 300
)

// A schemaReader builds the tree from a list of its nodes, in which each is followed by its children.
type schemaReader struct {
	*thrift
	schema Schema
	left   int64
	kind   byte
	memory int64
}

func readSchema(t *thrift) (schema Schema, memory int64) {
	r := schemaReader{thrift: t}
	r.left, r.kind = t.list()
	r.schema.Root = r.readTree(nil, 0)
	if r.left > 0 {
		t.at.damaged("its schema has columns outside the root")
	}
	return r.schema, r.memory
}

func (r *schemaReader) readTree(parent *Node, depth int) *Node {
	if r.left--; r.left < 0 {
		r.at.damaged("its schema ends inside a group")
	}
	r.pending = r.kind
	node, children := r.readNode()
	if r.memory += nodeMemory + int64(len(node.Name)); r.memory > mostSchemaMemory || depth > mostNesting {
		r.at.unsupported("a schema of more than %d columns or %d levels", len(r.schema.Leaves), mostNesting)
	}
	if parent == nil || children > 0 {
		node.Type = Group
	}
	if parent != nil {
		node.parent, node.defined, node.repeated = parent, parent.defined, parent.repeated
		if node.Repetition != Required {
			node.defined++
		}
		if node.Repetition == Repeated {
			node.repeated++
		}
	}
	if node.Type != Group {
		node.leaf, r.schema.Leaves = len(r.schema.Leaves), append(r.schema.Leaves, node)
	}
	for range children {
		node.Children = append(node.Children, r.readTree(node, depth+1))
	}
	return node
}

func (r *schemaReader) readNode() (node *Node, children int) {
	node = &Node{Type: Group}
	var converted Annotation
	var scale, precision int64
	r.fields(func(id int) {
		switch id {
		case 1:
			node.Type = Type(r.int())
		case 2:
			node.Length = int(int32(r.int64()))
		case 3:
			node.Repetition = Repetition(r.int())
		case 4:
			node.Name = r.string()
		case 5:
			children = r.int()
		case 6:
			if number := r.int(); number < len(convertedTypes) {
				converted = convertedTypes[number]
			}
		case 7:
			scale = r.int64()
		case 8:
			precision = r.int64()
		case 10:
			node.Annotation = r.readAnnotation()
		}
	})
	if converted.Meaning == Decimal {
		converted.Scale, converted.Precision = int(scale), int(precision)
	}
	if node.Annotation.Meaning == None {
		node.Annotation = converted
	}
	if node.Type > FixedBytes || node.Repetition > Repeated || node.Type == FixedBytes && node.Length < 0 {
		r.at.damaged("column %q has no valid type", node.Name)
	}
	return node, children
}

func (r *schemaReader) readAnnotation() (a Annotation) {
	r.fields(func(meaning int) {
		a.Meaning = Meaning(meaning)
		isTime := a.Meaning == Time || a.Meaning == Timestamp
		r.fields(func(id int) {
			switch {
			case a.Meaning == Decimal && id == 1:
				a.Scale = int(r.int64())
			case a.Meaning == Decimal && id == 2:
				a.Precision = int(r.int64())
			case isTime && id == 1:
				a.UTC = r.bool()
			case isTime && id == 2:
				r.fields(func(unit int) { a.Scale = 3 * unit }) // Milliseconds are unit 1.
			case a.Meaning == Integer && id == 1:
				a.Bits = r.int()
			case a.Meaning == Integer && id == 2:
				a.Unsigned = !r.bool()
			}
		})
	})
	return a
}
